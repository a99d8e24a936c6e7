"""From the intents for one file to the changes that carry them out together."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tslint import intents
from tslint.edits import definitions, statements
from tslint.edits.changes import Change, Insert
from tslint.edits.imports import add_imports
from tslint.edits.markers import Resolver
from tslint.edits.wrapping import wrap_signature
from tslint.intents import Intent, anchor

_Lower = Callable[[Any, Resolver], Iterator[Change]]
_ALONE: dict[type, _Lower] = {
    intents.Replace: statements.replace,
    intents.ReplaceStatement: statements.replace_statement,
    intents.DeleteStatement: statements.replace_statement,
    intents.InsertBefore: statements.insert_before,
    intents.InsertAfter: statements.insert_after,
    intents.Wrap: statements.wrap,
    intents.AddElse: statements.add_else,
    intents.AnnotateVariable: definitions.annotate_variable,
    intents.AnnotateParameter: definitions.annotate_parameter,
    intents.AnnotateReturn: definitions.annotate_return,
    intents.AddMethod: definitions.add_method,
    intents.AddDefinition: definitions.add_definition,
    intents.AddDecorator: definitions.add_decorator,
    intents.RemoveDecorator: definitions.remove_decorator,
}
# Those whose commas or blank lines depend on the others at the same place.
_TOGETHER: dict[type, _Lower] = {
    intents.AddArgument: definitions.edit_arguments,
    intents.RemoveArgument: definitions.edit_arguments,
    intents.AddParameter: definitions.edit_parameters,
    intents.RemoveParameter: definitions.edit_parameters,
    intents.DeclareAttribute: definitions.declare,
    intents.ListName: definitions.declare,
}


def lower(group: Iterable[Intent], resolver: Resolver) -> list[Change]:
    """Without the imports, which those of several fixes share. Raises Unfixable."""
    layout = resolver.layout
    changes: list[Change] = []
    together: defaultdict[tuple[_Lower, ast.AST], list[Intent]] = defaultdict(list)
    for intent in dict.fromkeys(group):
        if lower_group := _TOGETHER.get(type(intent)):
            at, is_call = anchor(intent), lower_group is definitions.edit_arguments
            place = layout.node(at, ast.Call) if is_call else layout.definition(at)
            together[lower_group, place].append(intent)
        else:
            changes += _ALONE[type(intent)](intent, resolver)
    for (lower_group, _), members in together.items():
        changes += lower_group(members, resolver)
    # Intents that name different places may still ask for the same lines at the same statement.
    insertions = dict.fromkeys(each for each in changes if isinstance(each, Insert))
    return [*insertions, *(each for each in changes if not isinstance(each, Insert))]


def lower_fully(group: list[Intent], resolver: Resolver) -> list[Change]:
    """With the imports, and with the signatures wrapped that have become too long."""
    layout, changes = resolver.layout, lower(group, resolver)
    annotations = intents.AnnotateParameter | intents.AnnotateReturn
    annotated = (layout.function(each.function) for each in group if isinstance(each, annotations))
    for function in dict.fromkeys(annotated):
        changes += wrap_signature(function, layout)
    if imports := resolver.imports:
        changes[:0] = add_imports(imports, min(imports.values()), layout)
    return changes
