"""A JSON object that knows where it is. Messages never quote it whole: it may hold tokens."""

from typing import Any

from facesig_spark.errors import InputError


class JsonObject:
    __slots__ = ("fields", "place")

    def __init__(self, fields: Any, place: str) -> None:
        if not isinstance(fields, dict):
            raise InputError(f"{place}: a JSON object is expected here")
        self.fields: dict[str, Any] = fields
        self.place = place

    def __contains__(self, key: str) -> bool:
        return self._spelling(key) in self.fields

    def text(self, key: str) -> str:
        """Empty if the value is absent or null."""
        value = self.fields.get(self._spelling(key))
        if isinstance(value, dict | list):
            raise InputError(f"{self.place}: {key} holds several values, not one")
        return "" if value is None or value != value else str(value)

    def number(self, key: str, low: float, high: float) -> float:
        value = self.fields.get(self._spelling(key))
        if not isinstance(value, int | float) or not low <= value <= high:
            raise InputError(f"{self.place}: {key} must be a number from {low} to {high}")
        return value

    def child(self, key: str) -> "JsonObject":
        return JsonObject(self.fields.get(self._spelling(key)) or {}, f"{self.place}, {key}")

    def children(self, key: str) -> list["JsonObject"]:
        items = self.fields.get(self._spelling(key)) or []
        if not isinstance(items, list):
            raise InputError(f"{self.place}: {key} must be an array")
        return [JsonObject(item, f"{self.place}, {key}[{i}]") for i, item in enumerate(items)]

    def _spelling(self, key: str) -> str:
        """Vendors' SDKs differ in the case of a key's first letter."""
        return key if key in self.fields else key[:1].swapcase() + key[1:]
