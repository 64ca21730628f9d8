"""Writes the Parquet and Avro files of this folder with pyarrow and fastavro.

Given a folder with copies of them in the tables `parquet` and `avro`,
it checks instead that both libraries read the same rows from those.
"""

import io
import sys
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


KEY = uuid.UUID("3f2b8c1e-9d4a-4e6f-8a7b-0c1d2e3f4a5b")
HOME = {
    "type": "record",
    "name": "home",
    "fields": [{"name": "city", "type": "string"}, {"name": "zip", "type": "int"}],
}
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

    write_odd_parquet()
    write_odd_avro()


def parquet_bytes(table, **options):
    out = io.BytesIO()
    pq.write_table(table, out, store_schema=False, **options)
    return out.getvalue()


def replaced(data, old, new):
    assert data.count(old) == 1 and len(old) == len(new)
    return data.replace(old, new)


def write_odd_parquet():
    numbers = pa.table({"n": range(1000, 1003)})
    checked = parquet_bytes(numbers, write_page_checksum=True, compression="none", use_dictionary=False)
    (HERE / "bad_checksum.parquet").write_bytes(replaced(checked, (1001).to_bytes(8, "little"), bytes(8)))
    # In the footer, the file's row count stands just before the list of its one row group.
    (HERE / "no_row_count.parquet").write_bytes(
        replaced(parquet_bytes(numbers), b"\x16\x06\x19\x1c", b"\x16\x00\x19\x1c")
    )

    keys = pa.array([KEY.bytes], pa.uuid())
    nested = pa.ListArray.from_arrays([0, 1], keys)
    plain = pa.array([b"sixteen letters."], pa.binary(16))
    (HERE / "uuids.parquet").write_bytes(parquet_bytes(pa.table({"id": keys, "ids": nested, "code": plain})))

    # Each column has over 2 GiB of values, all from one entry of a dictionary.
    rows = 2100
    blobs = pa.DictionaryArray.from_arrays([0] * rows, [b"x" * 2**20])
    long = pa.table({"n": range(rows), "blob": blobs, "blobs": pa.ListArray.from_arrays(range(rows + 1), blobs)})
    options = {"compression": "zstd", "dictionary_pagesize_limit": 2**22, "write_statistics": False}
    (HERE / "long_values.parquet").write_bytes(parquet_bytes(long, **options))


def write_odd_avro():
    def record(name, /, **fields):
        return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}

    schema = record(
        "shop.Order",
        chain=record("Link", n="int", rest=["null", "Link"]),
        state={"type": "enum", "name": "State", "namespace": "other", "symbols": ["OPEN", "PAID"]},
        states={"type": "map", "values": {"type": "array", "items": ["other.State", "string", "null"]}},
        payer=["null", record("Person", name="string", age="int"), record("Firm", vat="long", name="string")],
        weight=["int", "double", "string"],
        id=logical("fixed", "uuid", size=16) | {"name": "Key"},
        wide=logical("bytes", "decimal", precision=77, scale=38),
        seen=logical("long", "timestamp-micros"),
        due=logical("int", "date"),
    )
    common = {"id": KEY.bytes, "wide": Decimal("-12.34"), "seen": 1709283600_000001, "due": 19783}
    rows = [
        {
            "chain": {"n": 1, "rest": {"n": 2, "rest": {"n": 3, "rest": None}}},
            "state": "PAID",
            "states": {"a": ["OPEN", "lost", None]},
            "payer": {"name": "Ida", "age": 40},
            "weight": 2,
        },
        {
            "chain": {"n": 4, "rest": None},
            "state": "OPEN",
            "states": {},
            "payer": {"vat": 7, "name": "Acme"},
            "weight": 0.5,
        },
    ]
    with open(HERE / "shapes.avro", "wb") as out:
        fastavro.writer(out, schema, [row | common for row in rows], sync_interval=1, sync_marker=b"sixteen letters.")


def check(folder):
    assert pq.read_table(folder / "parquet").to_pylist() == TABLE.to_pylist()
    assert [row for path in (folder / "avro").iterdir() for row in fastavro.reader(path.open("rb"))] == ROWS


if __name__ == "__main__":
    check(Path(sys.argv[1])) if sys.argv[1:] else write()
