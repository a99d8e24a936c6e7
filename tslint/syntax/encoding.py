"""Encoding where a codec has several spellings for one character, as cp932 has."""

import codecs
from difflib import SequenceMatcher


def encode_like(text: str, saved: bytes, encoding: str) -> bytes:
    """Each character that is left from `saved` gets the bytes that it had. Raises UnicodeError."""
    spellings = _spellings(saved, encoding)
    varied = {char for char, spelling in spellings if char.encode(encoding, "ignore") != spelling}
    old = [(char, spelling) for char, spelling in spellings if char in varied]
    new = [index for index, char in enumerate(text) if char in varied]
    before, after = [char for char, _ in old], [text[index] for index in new]
    runs = [(0, 0, len(old))]
    if before != after:
        runs = [*SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()]
    kept = {new[j + step]: old[i + step][1] for i, j, size in runs for step in range(size)}
    encoded = b"".join(kept.get(index) or char.encode(encoding) for index, char in enumerate(text))
    if encoded.decode(encoding) != text:
        raise UnicodeError(f"{encoding} cannot keep the other bytes as they are")
    return encoded


def _spellings(saved: bytes, encoding: str) -> list[tuple[str, bytes]]:
    decoder = codecs.getincrementaldecoder(encoding)()
    spellings, start = [], 0
    for end in range(1, len(saved) + 1):
        if char := decoder.decode(saved[end - 1 : end]):
            spellings.append((char, saved[start:end]))
            start = end
    return spellings
