import ast
import sys
import warnings

import pytest

from tslint.project import SourceError
from tslint.syntax.parsing import MAX_NESTING
from tslint.syntax.source import MAX_FILE_BYTES

TEXT = "# model\n\n\ndef  größe(x):\n    return 'é' + x.wanted\n"
SAVED = {
    "plain": TEXT.encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "mixed": TEXT.replace("\n", "\r\n", 2).encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "coding line": TEXT.replace("model", "coding: latin-1").encode("latin-1"),
    "form feed": TEXT.replace("\n\n", "\n\f\n", 1).encode(),
    "line separator": TEXT.replace("model", "a\u2028b\x1c").encode(),
    "no final newline": TEXT.rstrip().encode(),
}


def source_of(tree, contents):
    return tree({"a.py": contents}).source(tree.root / "a.py")


def error_in(tree, contents):
    with pytest.raises(SourceError) as raised:
        _ = source_of(tree, contents).tree
    return raised.value


@pytest.mark.parametrize("form", SAVED)
def test_places_and_bytes_do_not_depend_on_how_a_file_was_saved(tree, form):
    source = source_of(tree, SAVED[form])
    attribute = next(node for node in ast.walk(source.tree) if isinstance(node, ast.Attribute))
    assert source.span(attribute)[1:] == ((5, 18), (5, 26))
    assert source.segment(attribute) == "x.wanted"
    assert source.name_span(source.tree.body[0])[1:] == ((4, 6), (4, 11))
    assert source.encode(source.text) == SAVED[form]
    offsets = range(len(source.text) + 1)
    assert [source.offset(source.position(offset)) for offset in offsets] == list(offsets)


@pytest.mark.parametrize(
    ("contents", "problem", "row", "words"),
    [
        (b"x = 1\ndef f(:\n", "syntax-error", 2, "Invalid syntax"),
        (b"x = (\n", "syntax-error", 1, "never closed"),
        (b"x = f'{a'\n", "syntax-error", 1, "Invalid syntax"),
        (b"x = 1\ny = 2\0\n", "syntax-error", 2, "null byte"),
        (b"\n\n\nx = '\xe9'\n", "unreadable-file", 4, "not valid utf-8"),
        (b"# coding: klingon\n", "unreadable-file", 1, "klingon"),
        (b"# coding: hex\n", "unreadable-file", 1, "cannot be decoded"),
        ("x = 1\n".encode("utf-16"), "unreadable-file", 1, "save it as UTF-8"),
    ],
)
def test_text_that_is_not_python_names_its_cause(tree, contents, problem, row, words):
    error = error_in(tree, contents)
    assert (error.problem, error.span.start.row) == (problem, row)
    assert words in error.message


@pytest.mark.parametrize(
    ("code", "minor"),
    [
        ("def f[T](x: T): ...", 12),
        ("type Pair = tuple[int, int]", 12),
        ('x = f"{d["key"]}"', 12),
        ("class A[T = int]: ...", 13),
        ('x = t"{a}"', 14),
        ("try: ...\nexcept A, B: ...", 14),
    ],
)
def test_newer_syntax_is_named_as_such(tree, code, minor):
    if sys.version_info >= (3, minor):
        assert source_of(tree, code).tree.body
    else:
        assert f"needs Python 3.{minor}" in error_in(tree, code).message


def test_the_parsers_warnings_stay_inside(tree):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert source_of(tree, r"x = '\d' if 1else 2").tree.body
    assert caught == []


NESTINGS = {
    "sum": lambda n: "x = a" + "+a" * n,
    "signs": lambda n: "x = " + "-" * n + "a",
    "elif": lambda n: "if a: pass\n" + "elif a: pass\n" * n,
    "decorator": lambda n: "@a" + ".a" * n + "\ndef f(): pass",
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_is_refused_past_the_limit(tree, kind):
    assert source_of(tree, NESTINGS[kind](MAX_NESTING - 10)).tree.body
    for depth in (MAX_NESTING + 1, 20 * MAX_NESTING):
        assert error_in(tree, NESTINGS[kind](depth)).problem == "limit-exceeded"


def test_a_huge_file_is_refused_unread(tree):
    project = tree()
    with open("a.py", "wb") as file:
        file.truncate(1000 * MAX_FILE_BYTES)
    with pytest.raises(SourceError, match="limit of 4 MiB"):
        project.source(tree.root / "a.py")


def test_an_overlay_keeps_the_encoding_and_shares_other_sources(tree):
    a, b = tree.root / "a.py", tree.root / "b.py"
    project = tree({"a.py": SAVED["bom"], "b.py": "x = 1"})
    before = project.source(b)
    edited = project.with_overlay({a: "y = 2"})
    assert edited.source(a).encode(edited.source(a).text) == b"\xef\xbb\xbfy = 2"
    assert edited.source(b) is before
    assert project.source(a).text == TEXT
    a.write_text("z = 3")
    assert edited.refreshed({}).source(a).text == "z = 3"
    assert edited.refreshed({}).source(b) is before
