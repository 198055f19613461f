"""Values that cross the channel as copies, beyond those that `wire` knows.

Each has a tag, and is rebuilt from plain parts by a fixed function. Nothing is unpickled.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

MAX_ARRAY_BYTES = 3 * 1024 * 1024


def take_apart(value: Any) -> tuple[str, list[Any]] | None:
    """A value's tag and parts, or None if it is of no kind that is known here."""
    for (module, name), (tag, parts) in _KINDS.items():
        kind = getattr(sys.modules.get(module), name, None)  # if it is not loaded, nobody has one
        if isinstance(kind, type) and issubclass(type(value), kind):
            return tag, parts(value)
    return None


def put_together(tag: str, parts: list[Any]) -> Any:
    """Raises an exception of any kind for parts that make no sense."""
    module, build = _BUILDERS[tag]
    return build(import_module(module), *parts)


def _clock(value: Any) -> list[Any]:
    offset = value.utcoffset()
    zone = offset if offset is None else getattr(value.tzinfo, "key", offset.total_seconds())
    return [value.hour, value.minute, value.second, value.microsecond, zone, value.fold]


def _timed(module: Any, kind: Any, *parts: Any) -> Any:
    *numbers, zone, fold = parts
    if type(zone) is str:
        zone = import_module("zoneinfo").ZoneInfo(zone)
    elif zone is not None:
        zone = module.timezone(module.timedelta(seconds=zone))
    return kind(*numbers, tzinfo=zone, fold=fold)


def _array_parts(array: Any) -> list[Any]:
    if array.nbytes > MAX_ARRAY_BYTES:
        raise OverflowError("the array is too large")
    if array.dtype.kind in "OVT":
        return ["O", list(array.shape), array.ravel().tolist()]
    return [array.dtype.str, list(array.shape), array.tobytes()]


def _array(numpy: Any, kind: str, shape: list[int], data: Any) -> Any:
    if kind == "O":
        array = numpy.fromiter(data, dtype=object, count=len(data))
    elif (dtype := numpy.dtype(str(kind))).kind in "biufcmMSU":
        array = (
            numpy.frombuffer(bytearray(data), dtype) if dtype.itemsize else numpy.zeros(1, dtype)
        )
    else:
        raise ValueError("this kind of array cannot be rebuilt from bytes")
    return array.reshape([int(size) for size in shape])


def _column_parts(column: Any) -> list[Any]:
    """A pandas column or index, as the name of its type, that type's own parts, and the values."""
    dtype = column.dtype
    if dtype.name == "category":
        return ["category", [dtype.categories, bool(dtype.ordered)], column.array.codes]
    if type(dtype).__module__.startswith("numpy"):
        return ["", [], column.to_numpy()]
    return [str(dtype), [], column.to_numpy(dtype=object)]


def _column(pandas: Any, kind: str, details: list[Any], values: Any) -> Any:
    if kind == "category":
        return pandas.Categorical.from_codes(values, *details)
    return pandas.array(values, dtype=_zone(str(kind))) if kind else values


def _series(pandas: Any, column: list[Any], index: Any, name: Any) -> Any:
    values = _column(pandas, *column)
    return pandas.Series(values, index, dtype=values.dtype, name=name)


def _index(pandas: Any, column: list[Any], name: Any, frequency: str | None) -> Any:
    values = _column(pandas, *column)
    index = pandas.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=str(frequency)) if frequency else index


def _frame(pandas: Any, columns: list[Any], index: Any, names: Any) -> Any:
    frame = pandas.DataFrame(
        {n: _series(pandas, column, range(len(index)), n) for n, column in enumerate(columns)},
        index=range(len(index)),
    )
    frame.index, frame.columns = index, names
    return frame


def _frame_parts(frame: Any) -> list[Any]:
    columns = [_column_parts(frame.iloc[:, n]) for n in range(frame.shape[1])]
    return [columns, frame.index, frame.columns]


def _path(pathlib: Any, text: str, is_concrete: bool) -> Any:
    return (pathlib.Path if is_concrete else pathlib.PurePath)(text)


def _element(module: Any, tag: str, attributes: Any, text: Any, tail: Any, children: Any) -> Any:
    element = module.Element(str(tag), attributes)
    element.text, element.tail, element[:] = text, tail, children
    return element


_Parts = Callable[[Any], list[Any]]
# A subclass comes before its base.
_KINDS: dict[tuple[str, str], tuple[str, _Parts]] = {
    ("pandas.api.typing", "NaTType"): ("NaT", lambda v: []),
    ("pandas.api.typing", "NAType"): ("NA", lambda v: []),
    ("pandas", "Timestamp"): ("timestamp", lambda v: [v.asm8, v.tz and str(v.tz)]),
    ("pandas", "Timedelta"): ("span", lambda v: [v.asm8]),
    ("pandas", "Interval"): ("interval", lambda v: [v.left, v.right, v.closed]),
    ("pandas", "DataFrame"): ("frame", _frame_parts),
    ("pandas", "Series"): ("series", lambda v: [_column_parts(v), v.index, v.name]),
    ("pandas", "RangeIndex"): ("numbered", lambda v: [v.start, v.stop, v.step, v.name]),
    ("pandas", "MultiIndex"): ("levels", lambda v: [[*v.levels], [*v.codes], [*v.names]]),
    ("pandas", "Index"): (
        "index",
        lambda v: [_column_parts(v), v.name, getattr(v, "freqstr", None)],
    ),
    ("numpy", "ndarray"): ("array", _array_parts),
    ("numpy", "generic"): ("scalar", lambda v: _array_parts(v.reshape(1))),
    ("decimal", "Decimal"): ("decimal", lambda v: [str(v)]),
    ("datetime", "datetime"): ("datetime", lambda v: [v.year, v.month, v.day, *_clock(v)]),
    ("datetime", "date"): ("date", lambda v: [v.year, v.month, v.day]),
    ("datetime", "time"): ("time", _clock),
    ("datetime", "timedelta"): ("timedelta", lambda v: [v.days, v.seconds, v.microseconds]),
    ("xml.etree.ElementTree", "Element"): (
        "xml",
        lambda v: [v.tag, v.attrib, v.text, v.tail, [*v]],
    ),
    ("pathlib", "PurePath"): ("path", lambda v: [str(v), hasattr(v, "exists")]),
    ("_pytest._py.path", "LocalPath"): ("path", lambda v: [str(v), True]),  # from `tmpdir`
}
LIBRARIES = {module.partition(".")[0] for module, _ in _KINDS}
_BUILDERS: dict[str, tuple[str, Callable[..., Any]]] = {
    "NaT": ("pandas", lambda m: m.NaT),
    "NA": ("pandas", lambda m: m.NA),
    "timestamp": (
        "pandas",
        lambda m, at, zone: (
            m.Timestamp(at, tz=zone and "UTC").tz_convert(_zone(zone)) if zone else m.Timestamp(at)
        ),
    ),
    "span": ("pandas", lambda m, span: m.Timedelta(span)),
    "interval": ("pandas", lambda m, *parts: m.Interval(*parts)),
    "frame": ("pandas", _frame),
    "series": ("pandas", _series),
    "numbered": ("pandas", lambda m, a, b, step, name: m.RangeIndex(a, b, step, name=name)),
    "levels": ("pandas", lambda m, levels, codes, names: m.MultiIndex(levels, codes, names=names)),
    "index": ("pandas", _index),
    "array": ("numpy", _array),
    "scalar": ("numpy", lambda m, *parts: _array(m, *parts)[0]),
    "decimal": ("decimal", lambda m, text: m.Decimal(str(text))),
    "datetime": ("datetime", lambda m, *parts: _timed(m, m.datetime, *parts)),
    "date": ("datetime", lambda m, *parts: m.date(*parts)),
    "time": ("datetime", lambda m, *parts: _timed(m, m.time, *parts)),
    "timedelta": ("datetime", lambda m, *parts: m.timedelta(*parts)),
    "xml": ("xml.etree.ElementTree", _element),
    "path": ("pathlib", _path),
}


def _zone(name: str) -> str:
    """pandas would read a name that starts with "dateutil/" as the path of a file."""
    if "dateutil" in name:
        raise ValueError("not the name of a time zone")
    return name
