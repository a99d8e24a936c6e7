"""The entry to the model: it compiles each function, class and type of module once."""

from __future__ import annotations

import ast
import traceback
from collections import Counter
from functools import cache, partial
from pathlib import Path

from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.python.namespaces import Program
from tslint.infer.script import classes, module_types, overloads, signatures, statements, syntax
from tslint.infer.script.body import Body
from tslint.infer.script.overloads import Overload
from tslint.infer.script.units import Compiled
from tslint.infer.types import Type
from tslint.tables import Signature


class Compiler:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.table = program.table
        self.functions: dict[tuple[object, ...], Compiled] = {}
        self.classes: dict[eager.Class, classes.ScriptClass] = {}
        self.module_types: dict[object, module_types.ModuleType] = {}
        self.declarations: dict[eager.Class | eager.External, module_types.Declarations] = {}
        # Each internal error, which costs the function that it happened in and no more.
        self.crashes: dict[Compiled, str] = {}
        # For each script that patches shared code, the compiler that sees those patches.
        self.patched: dict[Path, Compiler] = {}
        # How much of each function repairs have compiled again, with other types.
        self.rows_on_trial = Counter[ast.AST]()
        self._refusals = cache(partial(syntax.refusals, features=self.table.features))
        self._overloads: dict[int, tuple[tuple[Signature, ...], tuple[Overload, ...]]] = {}

    def function(
        self,
        function: eager.Function,
        receiver: Type | None = None,
        declaration: eager.Function | None = None,
    ) -> Compiled:
        """Compile a function or method; under the signature of `declaration`, if it is overloaded.

        The result is not `finished` if this is a recursive call.
        """
        original = function.original
        key = (original.node, original.frame, function.node, receiver, declaration)
        if key not in self.functions:
            compiled = self.functions[key] = Compiled(function, receiver)
            try:
                self._compile(Body(self, compiled), declaration or original)
            except Exception:
                self.crashes[compiled] = traceback.format_exc()
                compiled.overload = signatures.ANY_ARGUMENTS
                compiled.problems.clear()
            compiled.finished = True
        return self.functions[key]

    def _compile(self, body: Body, declaration: eager.Function) -> None:
        compiled = body.compiled
        node = compiled.function.original.node
        assert not isinstance(node, ast.Lambda)
        compiled.problems += self._refusals(compiled.function.original)
        compiled.overload = signatures.declare(body, declaration)
        statements.compile_body(body, node)
        if body.declared_result:
            compiled.overload.result = body.declared_result[0]
        elif body.result:
            compiled.overload.result = body.result[0].type
            compiled.result_origin = body.result[0].origin
        else:
            compiled.overload.result = types.NONE

    def operator(self, symbol: str) -> tuple[Overload, ...]:
        return self.overloads(self.table.operator(symbol), is_operator=True)

    def overloads(
        self, signatures: tuple[Signature, ...], *, is_operator: bool = False
    ) -> tuple[Overload, ...]:
        # Hashing signatures would cost more than converting them, so identity is the key.
        if id(signatures) not in self._overloads:
            converted = overloads.from_table(signatures, is_operator=is_operator)
            self._overloads[id(signatures)] = signatures, converted
        return self._overloads[id(signatures)][1]
