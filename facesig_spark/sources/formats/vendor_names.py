"""Vendors give a person an id and a name. Only the name can match another source's."""

from collections import defaultdict
from collections.abc import Iterable


def by_id(people: Iterable[tuple[str, str]]) -> dict[str, str]:
    """One label for each (id, name) of a result. Namesakes are told apart by their ids."""
    names: dict[str, str] = {}
    for identity, name in people:
        names[identity] = names.get(identity) or name.strip()
    bearers = defaultdict(set)
    for identity, name in names.items():
        bearers[name.casefold()].add(identity)
    return {
        identity: f"{name} ({identity})"
        if name and len(bearers[name.casefold()]) > 1
        else name or identity
        for identity, name in names.items()
    }
