"""Columns of any origin in the forms that the writers need."""

import base64
import json
from collections.abc import Iterable
from typing import Any

import orjson
import pyarrow as pa

from offscope.data.cells import encodable
from offscope.data.table import Columns, without_absent

_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), type(None): pa.null()}


def schema_of(columns: Columns) -> pa.Schema:
    """Arrow columns keep their type. Mixed and nested Python values become text."""
    return pa.schema({name: _type_of(column) for name, column in columns.items()})


def _type_of(column: Any) -> pa.DataType:
    if not isinstance(column, list):
        return column.type
    cells = without_absent(column)
    kinds = set(map(type, cells))
    if int in kinds and any(type(cell) is int and abs(cell) >> 63 for cell in cells):
        return pa.string()
    return _common_type({_TYPES.get(kind, pa.string()) for kind in kinds})


def merge_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column of `schemas`, in a type that holds all of its values."""
    types: dict[str, set[pa.DataType]] = {}
    for schema in schemas:
        for column in schema:
            types.setdefault(column.name, set()).add(column.type)
    return pa.schema({name: _common_type(found) for name, found in types.items()})


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    schemas = [pa.schema({"": kind}) for kind in (pa.null(), *types)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def as_table(columns: Columns, schema: pa.Schema) -> pa.Table:
    """`columns` in the types of `schema`, with nulls for those that they lack."""
    rows = max(map(len, columns.values()), default=0)
    arrays = [
        _as_array(columns[name], kind) if name in columns else pa.nulls(rows, kind)
        for name, kind in zip(schema.names, schema.types, strict=True)
    ]
    return pa.Table.from_arrays(arrays, schema=schema)


def _as_array(column: Any, kind: pa.DataType) -> pa.Array:
    try:
        if isinstance(column, list):
            return pa.array(without_absent(column), kind)
        return column.cast(kind)
    except (pa.ArrowException, UnicodeError):
        return pa.array(map(_as_text, without_absent(as_list(column))), pa.string()).cast(kind)


def _as_text(cell: object) -> str | bytes | None:
    if isinstance(cell, str):
        return encodable(cell)
    return None if cell is None else as_json(cell)


def as_list(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    if pa.types.is_timestamp(column.type):  # Python's datetime would lose nanoseconds
        column = column.cast(pa.string())
    return column.to_pylist()


def as_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, default=_spell)
    except TypeError:  # lone surrogates and integers past 64 bits
        return json.dumps(value, default=_spell).encode()


def _spell(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
