"""The one table of methods that change their object in place."""

import ast

from tslint.syntax.nodes import is_written

# After these a container has another length or other keys, or an array has another shape.
RESIZING = frozenset(
    # Lists, deques, dicts and sets.
    "append appendleft extend extendleft insert pop popleft popitem remove discard clear add"
    " update setdefault difference_update intersection_update symmetric_difference_update"
    " __delitem__ __iadd__ __imul__ __ior__"
    # Containers of modules.
    " add_module register_module register_parameter register_buffer set_submodule"
    # Arrays.
    " squeeze_ unsqueeze_ t_ transpose_ swapaxes_ swapdims_ as_strided_ resize_ resize_as_"
    " set_".split()
)
# After these it has as many items as before.
_REARRANGING = frozenset("sort reverse rotate move_to_end fill __setitem__".split())
MUTATING = RESIZING | _REARRANGING


def mutates(method: str) -> bool:
    """A trailing underscore marks a method that works in place."""
    return method in MUTATING or (method.endswith("_") and not method.endswith("__"))


def mutated_by(node: ast.AST | None) -> ast.expr | None:
    """The `x` of `x.append`, of `x[i] = ...`, of `del x[i]` and of `x += ...`."""
    if type(node) is ast.Subscript:
        return node.value if is_written(node) else None
    if type(node) is ast.Attribute:
        return node.value if mutates(node.attr) else None
    return node.target if type(node) is ast.AugAssign else None
