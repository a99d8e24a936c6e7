"""Which diagnostics the user wants to see: the rule settings and the ignore comments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from tslint.diagnostics import Diagnostic
from tslint.driver.catalogue import (
    COMPILER_ERROR,
    SOURCE_RULES,
    UNUSED_IGNORE,
    RuleInfo,
    codes_named,
    no_such_rule,
)
from tslint.driver.comments import Ignore, ignores_in
from tslint.project import Project, TslintError
from tslint.project.patterns import setting_patterns

_SOURCE_CODES = frozenset(rule.code for rule in SOURCE_RULES)


class Selection:
    """Raises TslintError for a setting that names no rule.

    `rules` is called only if something names a rule, since it may have to import them all.
    """

    def __init__(
        self, project: Project, rules: Callable[[], Sequence[RuleInfo]], also: Iterable[str] = ()
    ) -> None:
        settings = project.settings
        self._project = project
        self._rules = rules
        # Selecting one rule must not make a file that was never judged look clean.
        always = _SOURCE_CODES.union(also)
        self._selected = self._codes(settings.select) | always if settings.select else None
        self._ignored = self._codes(settings.ignore)
        self._ignored_in = [
            (setting_patterns(settings.root, [pattern]), self._codes(names))
            for pattern, names in settings.per_file_ignores
        ]
        self._comments: dict[Path, list[Ignore]] = {}
        self._used: set[Ignore] = set()

    def shows(self, diagnostic: Diagnostic) -> bool:
        code, at = diagnostic.code, diagnostic.at
        if code in _SOURCE_CODES:
            return self._enabled(code, at.path)
        silencing = [
            ignore
            for ignore in self._ignores_in(at.path)
            if ignore.covers(at)
            and (ignore.rule is None or code in codes_named(ignore.rule, self._rules()))
        ]
        self._used.update(silencing)
        return not silencing and self._enabled(code, at.path)

    def unused_ignores(self, path: Path, *, all_known: Callable[[], bool]) -> Iterator[Diagnostic]:
        """The comments that silenced none of the diagnostics that `shows` was asked about.

        `all_known` tells whether those were all that a run over the whole project would find.
        """
        if not self._enabled(UNUSED_IGNORE.code, path):
            return
        ignores = self._ignores_in(path)
        excused = [i.rows for i in ignores if i.rule in (UNUSED_IGNORE.name, UNUSED_IGNORE.code)]
        for ignore in ignores:
            if ignore in self._used or ignore.rows in excused:
                continue
            codes = codes_named("ALL" if ignore.rule is None else ignore.rule, self._rules())
            if ignore.rule == "":
                yield UNUSED_IGNORE.diagnostic("This comment names no rule", ignore.at)
            elif ignore.rule and not codes:
                yield UNUSED_IGNORE.diagnostic(no_such_rule(ignore.rule, self._rules()), ignore.at)
            # What the compiler says is known only to `verify`.
            elif codes != {COMPILER_ERROR.code} and self._selects(codes) and all_known():
                what = f"no `{ignore.rule}`" if ignore.rule else "nothing"
                message = f"There is {what} to silence here"
                yield UNUSED_IGNORE.diagnostic(message, ignore.at, help="Remove the comment")

    def _selects(self, codes: frozenset[str]) -> bool:
        return self._selected is None or codes <= self._selected

    def _enabled(self, code: str, path: Path) -> bool:
        return (
            self._selects(frozenset({code}))
            and code not in self._ignored
            and not any(code in codes and files.cover(path) for files, codes in self._ignored_in)
            and not self._project.excludes(path)
        )

    def _ignores_in(self, path: Path) -> list[Ignore]:
        if path not in self._comments:
            marked = "tslint:" in self._project.text(path)
            self._comments[path] = ignores_in(self._project.source(path)) if marked else []
        return self._comments[path]

    def _codes(self, names: Iterable[str]) -> frozenset[str]:
        codes: frozenset[str] = frozenset()
        for name in names:
            named = codes_named(name, self._rules())
            if not named:
                raise TslintError(no_such_rule(name, self._rules()))
            codes |= named
        return codes
