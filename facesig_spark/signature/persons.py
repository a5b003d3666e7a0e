"""A person is a 64-bit key for a normalised name and a scope, so no join is needed to find it."""

import unicodedata
from hashlib import blake2b


def person_key(name: str, scope: str = "") -> int:
    """`scope` is the id of the one video in which the name holds, if it is not global.

    Such a key is negative, so that a signature alone tells its labels from its names.
    """
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()
    digest = blake2b(f"{scope}\0{folded}".encode(), digest_size=8).digest()
    key = int.from_bytes(digest, "little") >> 1
    return ~key if scope else key
