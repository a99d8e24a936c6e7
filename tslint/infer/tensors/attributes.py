"""The dtype of a tensor that a constructor has put in an attribute."""

from __future__ import annotations

import ast
import re

from tslint.infer.script.values import Origin
from tslint.infer.tensors import promotion
from tslint.infer.tensors.promotion import INTEGRAL, Operand, exactly
from tslint.tables import Constant, Table


def of_attribute(origin: Origin, table: Table) -> Operand | None:
    """Only integers and bools are certain: `module.half()` and the like convert the rest."""
    match origin.site.node:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            assignments = 1
        case ast.Call(ast.Attribute(attr="register_buffer"), [_, value, *_]):
            assignments = 0
        case _:
            return None
    tensor = _written(value, table)
    if tensor is None or not tensor.dtypes <= INTEGRAL:
        return None
    found = re.findall(
        rf"\.{re.escape(origin.name)}(?:\.data)?\s*(?:=(?!=)|:.*=|,.*\s=\s)",
        origin.site.source.text,
    )
    return tensor if len(found) == assignments else None


def _written(node: ast.expr, table: Table) -> Operand | None:
    """Constructors are not typed, so this goes by what the end of an expression spells out."""
    match node:
        case ast.Compare():
            return exactly("bool")
        case ast.Subscript(value):
            return _written(value, table)
        case ast.Call(ast.Attribute(owner, method), arguments, keywords):
            stated = [each.value for each in keywords if each.arg == "dtype"]
            if stated or method == "to":
                entry = table.lookup(f"torch.{getattr([*stated, *arguments, None][0], 'attr', '')}")
                is_dtype = isinstance(entry, Constant) and entry.role == "dtype"
                return exactly(entry.name.rpartition(".")[2]) if entry and is_dtype else None
            if method == "bool" or method in table.tensor.casts:
                return exactly(table.tensor.casts.get(method, "bool"))
            inner = _written(owner, table)
            if inner and inner.dtypes <= INTEGRAL and not promotion.covers(table, method, 2):
                return Operand(promotion.apply(table, method, inner).dtypes)
    return None
