"""A loop over modules compiles its call for each of them, so those that do not fit are left out."""

import ast

from tslint.infer import types
from tslint.infer.script import members, overloads
from tslint.infer.script.module_types import ModuleType
from tslint.repairs.context import Context
from tslint.repairs.unroll.containers import submodules


def telling_apart(
    ctx: Context, owners: list[ModuleType], meant: list[ModuleType], call: ast.Call, item: str
) -> list[str] | None:
    """The static tests that pass the modules that a call may be meant for, and no misfit.

    `hasattr` serves, since `isinstance` knows only one configuration of each class.
    """
    modules = dict.fromkeys(each for owner in owners for each in submodules(owner))
    results = {each: result_of(ctx, each, call, is_meant=each in meant) for each in modules}
    fitting = [each for each in meant if results[each]]
    wanted = {types.UNKNOWN, *(results[each] for each in fitting)}
    misfits = [
        e
        for e, result in results.items()
        if not result or (result not in wanted and len(wanted) > 1)
    ]
    if not misfits:
        return []
    if marks := _marks(fitting, misfits):
        tests = " or ".join(f'hasattr({item}, "{each}")' for each in marks)
        return [f"({tests})" if marks[1:] else tests]
    marks = _marks(misfits, fitting) if fitting else []
    return [f'not hasattr({item}, "{each}")' for each in marks] or None


def result_of(
    ctx: Context, module: ModuleType, call: ast.Call, *, is_meant: bool = True
) -> types.Type | None:
    """None if the module does not take the call. If it is meant to, types may yet be mended."""
    offered = members.forward_overloads(ctx.compiler, module)
    if not offered or any(each.vararg for each in offered):
        return None if offered is None else types.UNKNOWN
    given = tuple(map(ctx.type_of, values_of(call)))
    keywords = tuple(each.arg or "" for each in call.keywords)
    attempts = [given, (types.UNKNOWN,) * len(given)][: 1 + is_meant]
    matches = (overloads.resolve(offered, overloads.Given(each, keywords)) for each in attempts)
    return next((each.result for each in matches if each), None)


def values_of(call: ast.Call | None) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)] if call else []


def _marks(modules: list[ModuleType], others: list[ModuleType]) -> list[str]:
    """A few attributes, of which each of some modules has one and the others have none."""
    foreign = {name for each in others for name in _attributes(each)}
    marks: list[str] = []
    for names in map(_attributes, modules):
        if not set(marks) & set(names):
            if (mark := next((name for name in names if name not in foreign), None)) is None:
                return []
            marks.append(mark)
    return marks


def _attributes(module: ModuleType) -> list[str]:
    layer = module.instance.layer
    described = layer.details.attributes if layer else {}
    own = (
        n for n, each in module.members.items() if each.kind not in ("unconvertible", "function")
    )
    return [*own, *(n for n, each in described.items() if each.kind in ("constant", "parameter"))]
