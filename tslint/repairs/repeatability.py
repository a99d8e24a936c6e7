"""Whether code gives the same each time, so that once is as good as at every call.

Every call in it must be known to be so. Of torch's, the tables tell which may draw numbers.
"""

import ast

from tslint.infer.python import expressions
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.context import Context
from tslint.syntax.nodes import method_named, nodes_in, own_attribute
from tslint.syntax.places import place_of
from tslint.syntax.scopes import binders_of, local_scope, shared_names
from tslint.syntax.sites import Site
from tslint.tables import entries
from tslint.tables.table import Table

_BUILTINS = (
    "abs all any bool dict divmod enumerate float int isinstance len list max min pow range"
    " reversed round slice sorted str sum tuple zip ValueError NotImplementedError".split()
)
_LIBRARIES = (
    "math itertools einops numpy numpy.fft numpy.linalg numpy.ma scipy.fft scipy.linalg"
    " scipy.ndimage scipy.signal scipy.signal.windows scipy.special librosa.filters".split()
)
_READING_FILES = ("load", "loadtxt", "genfromtxt", "fromfile", "memmap", "from_file")
_OF_TORCH = ("torch", "torch.nn.functional", "torch.fft", "torch.linalg", "torch.special")
# Of arrays, containers, strings and SciPy's distributions, beyond those that tensors have too.
_METHODS = "astype copy fill append extend insert items keys values get format cdf pdf ppf".split()
_PARAMETERS_OF_DRAWS = {"generator", "train", "training", "dropout_p", "tau"}


def is_repeatable(code: Site, ctx: Context) -> bool:
    """Given the same variables and attributes. The project's functions are followed."""
    reached = [code]
    for each in reached:
        if shared_names(each.node) or any(map(_is_rebound, _globals_in(each))):
            return False
        for call in nodes_in(each.node, ast.Call):
            callees = written_callees(each.at(call.func), ctx)
            if not callees and not _is_steady(each.at(call.func), ctx.compiler.table):
                return False
            reached += (callee for callee in callees if callee not in reached)
    return True


def _globals_in(code: Site) -> list[Site]:
    return [code.at(e) for e in nodes_in(code.node, ast.Name) if not local_scope(e, code.source)]


def _is_rebound(variable: Site) -> bool:
    return any(variable.text in each.names for each in nodes_in(variable.source.tree, ast.Global))


def written_callees(callee: Site, ctx: Context) -> list[Site]:
    """The project's functions that it may be."""
    node, place = callee.node, place_of(callee.node)
    if (name := own_attribute(node)) and (classes := hierarchy_of(ctx)):
        methods = ((each, method_named(each.node, name)) for each in classes.defining(name))
        return [each.at(method) for each, method in methods if method]
    if not isinstance(node, ast.expr) or not place:
        return []
    if scope := local_scope(nodes_in(node, ast.Name)[0], callee.source):
        binders = binders_of(place.variable, scope)
        return [*map(callee.at, binders)] if {*map(type, binders)} == {ast.FunctionDef} else []
    program = ctx.compiler.program
    try:
        value = expressions.evaluate(
            node, Frame(Run(program), program.namespace(callee.source.path), {})
        )
    except RaisedError:
        return []
    is_own = isinstance(value, eager.Function) and ctx.project.owns(value.site.source.path)
    return [value.site] if isinstance(value, eager.Function) and is_own else []


def _is_steady(callee: Site, table: Table) -> bool:
    """For a builtin, a library's function or a method of some value."""
    assert callee.parent
    library, _, name = callee.at(callee.parent).called.rpartition(".")
    if library in _OF_TORCH:
        return name not in _READING_FILES and not _may_draw(f"{library}.{name}", table)
    if library == "builtins":
        return name in _BUILTINS
    if library:
        return name in _METHODS or (library in _LIBRARIES and name not in _READING_FILES)
    match callee.node:
        case ast.Attribute(_, method) if not own_attribute(callee.node):
            is_known = method in _METHODS or method in table.tensor.eager_names
            return is_known and not _may_draw(f"torch.{method}", table)
    return False


def _may_draw(name: str, table: Table) -> bool:
    """`rand_like` draws as `rand` does, though not every release lets it have a generator."""
    signatures = [*table.operator(f"aten::{name.rpartition('.')[2].removesuffix('_like')}")]
    if isinstance(entry := table.lookup(name), entries.Function):
        signatures += entry.signatures
    return any(each.name in _PARAMETERS_OF_DRAWS for one in signatures for each in one.parameters)
