"""Replacing an annotation that the compiler cannot read with the nearest that it can."""

import ast
import re
from collections.abc import Callable

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.python.expressions import evaluate
from tslint.infer.python.frames import Frame, Run
from tslint.infer.script import hints
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Unit
from tslint.infer.types import UNKNOWN, Type, parse_type
from tslint.intents import Replace, keep, ref
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.parameters import only_ever_none
from tslint.repairs.annotate.postponed import evaluate_annotations
from tslint.repairs.annotate.results import annotate_result, returned
from tslint.repairs.annotate.supplies import Supply
from tslint.repairs.annotate.variables import reannotate, without_annotation
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import method_named
from tslint.syntax.scopes import dotted_name
from tslint.syntax.sites import Site

# By the last part of their names, as `typing` and `collections.abc` both have most of them.
_LISTS = {"List", "list", "Sequence", "MutableSequence", "Iterable", "Collection"}
_DICTS = {"Dict", "dict", "Mapping", "MutableMapping", "OrderedDict", "DefaultDict"}
_WRAPPERS = {"Annotated", "Final", "ClassVar"}
_EQUIVALENTS = {
    "torch.Size": "List[int]",
    "numbers.Number": "float",
    "numbers.Real": "float",
    "numbers.Integral": "int",
    "typing.Text": "str",
}
_NEVER_IN_SCRIPTS = ("numpy.ndarray", "builtins.range", "builtins.set", "builtins.slice")
_MAX_DEPTH = 8


@repair(problems.UnsupportedAnnotation)
def replace_annotation(ctx: RepairContext[problems.UnsupportedAnnotation]) -> Fix | None:
    problem = ctx.problem
    whole = problem.whole
    namespace = ctx.compiler.program.namespace(whole.source.path)
    if problem.reason == "postponed":
        intents = evaluate_annotations(namespace)
        return fix("Remove `from __future__ import annotations`", *intents) if intents else None
    if not isinstance(whole.node, ast.expr):
        return None
    kind = _nearest(whole.node, namespace.frame, ctx.compiler)
    match whole.parent:
        case ast.arg(name) as parameter if not kind.known and _stays_in_python(ctx):
            return fix("Remove the annotation", Replace(whole.at(parameter).span, name))
        case ast.arg() as parameter:
            return _for_parameter(kind, parameter, ctx)
        case ast.FunctionDef():
            actual = returned(ctx)
            return annotate_result(actual if actual.known else kind, ctx)
        case ast.AnnAssign() as statement if problem.reason == "module" or not kind.known:
            at = whole.at(statement)
            return None if _is_field(at) else without_annotation(at)
        case ast.AnnAssign() as statement if _is_kept_from_fields(whole, statement):
            return None
        case ast.AnnAssign() | ast.Call(ast.Attribute(attr="annotate" | "Attribute")):
            pass
        case _:
            # In `isinstance`, another class would change the answer.
            return _builtin_class(whole)
    return reannotate(whole, kind, ctx)


def _nearest(node: ast.expr, frame: Frame, compiler: Compiler, depth: int = 0) -> Type:
    """The script type of the values that an annotation admits, with unknown parts left open."""

    def of(inner: ast.expr, scope: Frame = frame) -> Type:
        return _nearest(inner, scope, compiler, depth + 1) if depth < _MAX_DEPTH else UNKNOWN

    unit = Unit()
    found = hints.in_unit(compiler, unit, frame.site(node), frame).read(node)
    if not unit.errors:
        return found
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            return _united([of(left), of(right)])
        case ast.Constant(str(text)):
            try:
                return of(ast.parse(text.strip(), mode="eval").body)
            except (SyntaxError, ValueError):
                return UNKNOWN
    head = node.value if isinstance(node, ast.Subscript) else node
    index = node.slice if isinstance(node, ast.Subscript) else ast.Tuple([])
    match evaluate(head, Frame(Run(compiler.program), frame.namespace, {}, frame)):
        case eager.TypeExpression(aliased, scope):
            return of(aliased, scope)
        case eager.External(name) if name in _EQUIVALENTS:
            return parse_type(_EQUIVALENTS[name])
        case eager.External(name):
            arguments = index.elts if isinstance(index, ast.Tuple) else [index]
            return _generic(name.rpartition(".")[2], arguments, of)
    return UNKNOWN


def _generic(name: str, arguments: list[ast.expr], of: Callable[[ast.expr], Type]) -> Type:
    parts = [*map(of, arguments), UNKNOWN, UNKNOWN]
    if name in ("Tuple", "tuple"):
        is_fixed = arguments and getattr(arguments[-1], "value", None) is not Ellipsis
        return types.tuple_of(parts[:-2]) if is_fixed else types.list_of(parts[0])
    if name in _LISTS:
        return types.list_of(parts[0])
    if name in _DICTS:
        return types.dict_of(parts[0], parts[1])
    if name in ("Optional", "Union"):
        return _united(parts[:-2] + [types.NONE] * (name == "Optional"))
    if name == "Literal":
        kinds = (type(getattr(each, "value", each)) for each in arguments)
        return join(types.OF_PYTHON_TYPE.get(each, types.INT) for each in kinds)
    return parts[0] if name in _WRAPPERS else UNKNOWN


def _united(members: list[Type]) -> Type:
    """Compiled code never meets an alternative that has no script type, such as an array."""
    kind = join(members)
    return Type("Optional", (UNKNOWN,)) if kind == types.NONE and UNKNOWN in members else kind


def _stays_in_python(ctx: Context) -> bool:
    return bool(ctx.compiled and ctx.compiled.function.marks & {"unused", "ignore"})


def _for_parameter(kind: Type, node: ast.arg, ctx: Context) -> Fix | None:
    """Fill in from the callers and the uses what the annotation leaves open."""
    known = inference(ctx)
    if parameter := ctx.compiled and known.parameter(node, ctx.compiled.site.node):
        given = [each for each in known.supplies(parameter) if each.type != UNKNOWN]
        if kind.known:
            kind = join([kind, *(each.type for each in given if each.type == types.NONE)])
        else:
            stated, kind = kind, known.choose(parameter, [*given, Supply(kind)])
            is_blank = stated.present == UNKNOWN and all(e.type == types.NONE for e in given)
            if is_blank or known.is_refuted(parameter, kind, given):
                return only_ever_none(parameter, stated, given, known)
    return reannotate(ctx.problem.whole, kind, ctx)


def _is_kept_from_fields(annotation: Site, statement: ast.AnnAssign) -> bool:
    """Without its `ClassVar` or `InitVar`, it would give a dataclass another field."""
    is_marked = re.search(r"\b(ClassVar|InitVar)\b", annotation.text)
    return bool(is_marked) and _is_field(annotation.at(statement))


def _is_field(statement: Site) -> bool:
    """In a dataclass, a named tuple and their like, the annotation is what makes the field."""
    owner = statement.parent
    if not isinstance(owner, ast.ClassDef):
        return False
    has_code = any(method_named(owner, each) for each in ("forward", "__init__"))
    return bool(owner.decorator_list or (owner.bases and not has_code))


def _builtin_class(asked: Site) -> Fix | None:
    """For `isinstance`, to which `typing.List` is `list`."""
    parent = asked.parent
    name = dotted_name(asked.node, asked.source) if isinstance(asked.node, ast.expr) else None
    if name in ("numbers.Number", "numbers.Real") and isinstance(parent, ast.Call):
        intent = Replace(asked.span, f"({ref('builtins.int')}, {ref('builtins.float')})")
        return fix("Test for `int` and `float`", intent, assuming="no other kind of number is used")
    if name in _NEVER_IN_SCRIPTS and isinstance(parent, ast.Call):
        test = asked.at(parent).span
        code = f"False if {SCRIPTING} else {keep(test)}"
        is_plain = is_trivial(parent.args[0])
        return fix("Test it only in eager mode", Replace(test, code)) if is_plain else None
    if name not in ("typing.List", "typing.Tuple"):
        return None
    builtin = name.removeprefix("typing.").lower()
    return fix(f"Test for `{builtin}`", Replace(asked.span, ref(f"builtins.{builtin}")))
