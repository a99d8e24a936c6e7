"""Resolving the `ref` and `keep` markers in an intent's code."""

import ast
import re
from dataclasses import dataclass, field

from tslint.edits.imports import Import
from tslint.edits.layout import Layout
from tslint.edits.names import spell
from tslint.edits.parentheses import Context, needs_parentheses
from tslint.edits.splices import Range, with_newlines
from tslint.edits.templates import HOLE, Kept, Template, hole, parsed
from tslint.intents import MARK
from tslint.project.stars import Stars
from tslint.spans import Position, Span
from tslint.syntax.nodes import nodes_in

MARKER = re.compile(f"{MARK}(ref|keep) ([^{MARK}]*){MARK}")


@dataclass
class Resolver:
    """For one file. It collects the imports that the code needs, each with a row that needs it."""

    layout: Layout
    stars: Stars
    imports: dict[Import, int] = field(default_factory=dict)

    def template(self, code: str, place: ast.expr | ast.stmt) -> Template:
        """Code that is to stand at a node."""
        kept: list[Kept] = []

        def resolve(marker: re.Match[str]) -> str:
            if marker[1] == "ref":
                return self._spelled(marker[2], place)
            span = self._span(marker[2])
            before = marker.string[: marker.start()].rpartition("\n")[2]
            after = marker.string[marker.end() :].partition("\n")[0]
            is_line = isinstance(place, ast.stmt) and not (before + after).strip()
            whole = (is_line and self.layout.statements(span)) or self.layout.expression(span)
            if not whole:
                code = self._stretch(span, kept, before.removesuffix(before.lstrip(" ")))
                return self._grouped(code, marker, ("", ""))
            kept.append(whole)
            return hole(len(kept) - 1)

        code = MARKER.sub(resolve, code)
        if kept and ("'" in code or '"' in code) and (tree := parsed(code)):
            # In a string, a marker can only stand for text.
            names = {node.id for node in nodes_in(tree, ast.Name)}
            code = HOLE.sub(lambda at: at[0] if at[0] in names else self._text(kept, at), code)
        return Template(code, kept)

    def text(self, code: str, at: Range, place: ast.expr | ast.stmt) -> str:
        """As plain text, for a range that is no node."""

        def resolve(marker: re.Match[str]) -> str:
            if marker[1] == "ref":
                return self._spelled(marker[2], place)
            code = self.layout.source.segment(self._span(marker[2]))
            return self._grouped(code, marker, self.layout.around(at, place))

        indented = code.replace("\n", f"\n{self.layout.indent(at.start)}")
        return MARKER.sub(resolve, indented)

    def _grouped(self, code: str, marker: re.Match[str], context: Context) -> str:
        """Kept text, in parentheses if it is an expression that needs them there."""
        node = self.layout.outline.find(self._span(marker[2]), ast.expr)
        if node is None or isinstance(node, ast.Name | ast.Starred | ast.Slice):
            return code
        sides = marker.string[: marker.start()], marker.string[marker.end() :]
        before, after = (MARKER.sub("_", side) for side in sides)
        is_loose = needs_parentheses(code, (context[0] + before, after + context[1]))
        return f"({code})" if is_loose else code

    def _spelled(self, dotted: str, place: ast.expr | ast.stmt) -> str:
        spelling, needed = spell(dotted, place, self.layout, self.stars)
        if needed:
            self.imports[needed] = min(place.lineno, self.imports.get(needed, place.lineno))
        return spelling

    def _span(self, numbers: str) -> Span:
        row, column, end_row, end_column = map(int, numbers.split())
        return Span(self.layout.source.path, Position(row, column), Position(end_row, end_column))

    def _text(self, kept: list[Kept], found: re.Match[str]) -> str:
        node = kept[int(found[1])]
        return self.layout.source.segment(node) if isinstance(node, ast.expr) else found[0]

    def _stretch(self, span: Span, kept: list[Kept], indent: str) -> str:
        """What is no one node, such as several arguments: its expressions, and the text between."""
        layout = self.layout
        whole = layout.range(span)
        rows = range(span.start.row, span.end.row + 1)
        nodes = (node for row in rows for node in layout.outline.starting_on(row))
        inside = [
            node
            for node in nodes
            if isinstance(node, ast.expr) and whole.contains(layout.range(node))
            if layout.stands_alone(node)
        ]
        inside.sort(key=lambda node: (layout.range(node).start, -layout.range(node).end))
        around = [layout.range(layout.outline.statement(node)).start for node in inside[:1]]
        old_indent = layout.indent(min([whole.start, *around]))
        pieces, position = [], whole.start
        for node in inside:
            at = layout.range(node)
            if at.start >= position:
                pieces += [layout.text[position : at.start], hole(len(kept))]
                kept.append(node)
                position = at.end
        code = with_newlines("".join(pieces) + layout.text[position : whole.end])
        return code.replace(f"\n{old_indent}", f"\n{indent}")
