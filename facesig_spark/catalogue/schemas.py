"""Reads schemas/: a column a line, in Spark's DDL, with comments."""

from functools import cache
from importlib.resources import files

from pyspark.sql.types import StructType


@cache
def columns(table: str) -> dict[str, str]:
    text = (files("facesig_spark") / "schemas" / f"{table}.ddl").read_text(encoding="utf-8")
    lines = (line.partition("--")[0].strip().partition(" ") for line in text.splitlines())
    return {name: kind for name, _, kind in lines if name}


def ddl(table: str) -> str:
    return ", ".join(f"`{name}` {kind}" for name, kind in columns(table).items())


@cache
def struct(ddl: str) -> StructType:
    schema = StructType.fromDDL(ddl)
    assert isinstance(schema, StructType)
    return schema
