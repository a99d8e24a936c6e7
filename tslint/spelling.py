"""Which name a misspelled one was meant to be."""

from collections.abc import Iterable


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The one candidate that `word` clearly misspells; None if there is none, or a tie.

    Case, hyphens and underscores count for nothing. Beyond them a third of the letters may be
    wrong, up to three, so `dytpe` finds `dtype` but `p` does not find `q`.
    """
    letters = _letters(word)
    by_slips: dict[int, list[str]] = {}
    for candidate in set(candidates):
        if candidate == word:
            return word
        other = _letters(candidate)
        allowed = min(max(len(letters), len(other)) // 3, 3)
        if abs(len(letters) - len(other)) > allowed:
            continue
        if (slips := _slips(letters, other)) <= allowed:
            by_slips.setdefault(slips, []).append(candidate)
    best = by_slips[min(by_slips)] if by_slips else []
    return best[0] if len(best) == 1 else None


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """The end of a sentence that refuses `word`: a question if one candidate is meant."""
    meant = closest(word, candidates)
    return f"; did you mean `{meant}`?" if meant else ""


def _letters(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "")


def _slips(first: str, second: str) -> int:
    """How many letters must be added, dropped, changed or swapped with their neighbour."""
    rows = [list(range(len(second) + 1))]
    for i, a in enumerate(first, 1):
        row = [i]
        for j, b in enumerate(second, 1):
            cost = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (a != b))
            if i > 1 and j > 1 and a == second[j - 2] and b == first[i - 2]:
                cost = min(cost, rows[-2][j - 2] + 1)
            row.append(cost)
        rows.append(row)
    return rows[-1][-1]
