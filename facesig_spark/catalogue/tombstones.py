"""Forgotten names, kept only as salted digests."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.signature.persons import person_key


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
