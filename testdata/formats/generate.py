"""Writes the Parquet and Avro files of this folder with pyarrow and fastavro.

Given a folder with copies of them in the tables `parquet` and `avro`,
it checks instead that both libraries read the same rows from those.
"""

import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


HOME = {"type": "record", "name": "home", "fields": [{"name": "city", "type": "string"}, {"name": "zip", "type": "int"}]}
COLUMNS = [
    ("ok", pa.bool_(), "boolean", True),
    ("tiny", pa.int8(), "int", -128),
    ("big", pa.int64(), "long", 9007199254740993),
    ("ratio", pa.float64(), "double", 0.1),
    ("price", pa.decimal128(20, 2), logical("bytes", "decimal", precision=20, scale=2), Decimal("-12.50")),
    ("txt", pa.string(), "string", "Zürich, 上海 and more"),
    ("bin", pa.binary(), "bytes", b"\xfb\xff\x00"),
    ("due", pa.date32(), logical("int", "date"), date(1969, 12, 31)),
    ("opens", pa.time32("ms"), logical("int", "time-millis"), time(8, 30, 1)),
    ("ts", pa.timestamp("us"), logical("long", "local-timestamp-micros"), datetime(9999, 12, 31, 1, 2, 3, 456789)),
    ("at_utc", pa.timestamp("ms", "UTC"), logical("long", "timestamp-millis"), datetime(2024, 2, 29, 8, tzinfo=UTC)),
    ("tags", pa.list_(pa.string()), {"type": "array", "items": ["null", "string"]}, ["a", None]),
    ("stock", pa.map_(pa.string(), pa.int32()), {"type": "map", "values": "int"}, {"bolt": 4}),
    ("home", pa.struct([("city", pa.string()), ("zip", pa.int32())]), HOME, {"city": "Oslo", "zip": 150}),
]
ROWS = [{name: value for name, _, _, value in COLUMNS}, {name: None for name, *_ in COLUMNS}]
TABLE = pa.Table.from_pylist(ROWS, pa.schema([(name, kind) for name, kind, *_ in COLUMNS]))


def write():
    pq.write_table(TABLE, HERE / "types.parquet")
    fields = [{"name": name, "type": ["null", kind]} for name, _, kind, _ in COLUMNS]
    with open(HERE / "types.avro", "wb") as out:
        fastavro.writer(out, {"type": "record", "name": "row", "fields": fields}, ROWS, codec="deflate")

    near = pa.array([1709193600_123456789, -1, None], pa.timestamp("ns"))
    far = pa.array([datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999999), None], pa.timestamp("us"))
    pq.write_table(pa.table({"near": near, "far": far}), HERE / "int96.parquet", use_deprecated_int96_timestamps=True)

    # The last row group has a value that no INT holds, so a query fails unless that group is pruned.
    groups = pa.table({"id": range(6), "n": [0, 10, 20, 30, 40, 2**40]})
    pq.write_table(groups, HERE / "groups.parquet", row_group_size=2)


def check(folder):
    assert pq.read_table(folder / "parquet").to_pylist() == TABLE.to_pylist()
    assert [row for path in (folder / "avro").iterdir() for row in fastavro.reader(path.open("rb"))] == ROWS


if __name__ == "__main__":
    check(Path(sys.argv[1])) if sys.argv[1:] else write()
