"""Forgotten names, kept only as salted digests."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.signature.persons import person_key

BLOT = "[forgotten]"
MOST_WORDS = 6  # of a name that is sought in running text


def digest(salt: bytes, name: str) -> bytes:
    return hashlib.sha256(salt + str(person_key(name)).encode()).digest()


@dataclass(frozen=True)
class Tombstones:
    salt: bytes  # one for the catalogue, so that a name costs one hash however many are forgotten
    digests: frozenset[bytes]

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Tombstones":
        rows = [row for block in catalogue.blocks("tombstones") for row in block.to_pylist()]
        return cls(rows[0]["salt"] if rows else b"", frozenset(row["digest"] for row in rows))

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if digest(self.salt, name) in self.digests]

    def blotted(self, text: str) -> str:
        """Without the forgotten names, spelled as they were or as in a URL's ann-lee."""
        words = list(re.finditer(r"[^\W_]+", text)) if self.digests else []
        kept, done = "", 0
        for first, word in enumerate(words):
            for last in reversed(range(first, min(first + MOST_WORDS, len(words)))):
                start, end = word.start(), words[last].end()
                plain = " ".join(one[0] for one in words[first : last + 1])
                if start >= done and self.among({text[start:end], text[start : end + 1], plain}):
                    kept, done = kept + text[done:start] + BLOT, end
        return kept + text[done:]
