"""Neo4j's property values as JSON. A property is never a map, so a map marks another type."""

import base64
from datetime import tzinfo
from typing import Any
from uuid import UUID

import numpy as np
import pytz
from neo4j import spatial, time, vector

from vtgraph.errors import StoreError
from vtgraph.store.graph import Row
from vtgraph.store.spaces import PROPERTIES

_VECTORS = {name for names in PROPERTIES.values() for name in names.values()}
_TIMES: dict[str, Any] = {"date": time.Date, "time": time.Time, "datetime": time.DateTime}
_POINTS: dict[int, Any] = {
    **dict.fromkeys([7203, 9157], spatial.CartesianPoint),
    **dict.fromkeys([4326, 4979], spatial.WGS84Point),
}


def encoded(properties: Row) -> Row:
    return {
        name: (name in _VECTORS and _as_float32(value)) or _encoded(value)
        for name, value in properties.items()
    }


def decoded(properties: Row) -> tuple[Row, Row]:
    """Return the plain properties, and separately the vectors that were stored as float32."""
    plain, vectors = {}, {}
    for name, value in properties.items():
        if isinstance(value, dict) and "float32" in value:
            vectors[name] = np.frombuffer(base64.b64decode(value["float32"]), "<f4").tolist()
        else:
            plain[name] = _decoded(value)
    return plain, vectors


def _as_float32(value: Any) -> Row | None:
    if not (isinstance(value, list) and value and isinstance(value[0], float)):
        return None
    exact = np.array(value)
    narrow = exact.astype("<f4")
    return {"float32": _base64(narrow.tobytes())} if (narrow == exact).all() else None


def _encoded(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list):  # whose items are all of one type
        return list(map(_encoded, value)) if value and not isinstance(value[0], str) else value
    if isinstance(value, bytes | bytearray):
        return {"bytes": _base64(value)}
    if isinstance(value, time.Duration):
        return {"duration": [value.months, value.days, value.seconds, value.nanoseconds]}
    if isinstance(value, spatial.Point):
        return {"point": [value.srid, *value]}
    if isinstance(value, vector.Vector):
        return {"vector": [value.dtype.value, _base64(value.raw())]}
    if isinstance(value, UUID):
        return {"uuid": str(value)}
    if not (kind := next((k for k, type_ in _TIMES.items() if isinstance(value, type_)), None)):
        raise StoreError(f"A backup cannot hold a property of the type {type(value).__name__}.")
    zone: tzinfo | None = getattr(value, "tzinfo", None)
    return {kind: [value.iso_format(), getattr(zone, "zone", None)]}


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decoded, value)) if value and isinstance(value[0], dict) else value
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "bytes":
        return base64.b64decode(content)
    if kind == "uuid":
        return UUID(content)
    if kind == "duration":
        months, days, seconds, nanoseconds = content
        return time.Duration(months=months, days=days, seconds=seconds, nanoseconds=nanoseconds)
    if kind == "point":
        return _POINTS[content[0]](content[1:])
    if kind == "vector":
        return vector.Vector(base64.b64decode(content[1]), content[0])
    moment, zone = _TIMES[kind].from_iso_format(content[0]), content[1]
    return moment.astimezone(pytz.timezone(zone)) if zone and kind == "datetime" else moment


def _base64(data: bytes | bytearray) -> str:
    return base64.b64encode(data).decode()
