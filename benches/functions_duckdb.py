#!/usr/bin/env python3
"""Times each scalar function beside its equivalent in DuckDB, on the same rows and one core.

Both engines run a query that computes the call on a table in memory and drops the result. DuckDB's CPU time is given
twice: whole, and net of a query that only scans the call's columns. Ours is whole. It needs `pip install duckdb`.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
import tomllib
from functools import cache
from pathlib import Path

import duckdb

HERE = Path(__file__).parent
RUNS = 3
# Two runs of one engine differ by about this much.
TIE_NANOS, TIE_SHARE = 0.5, 0.05


def time_ours(command: list[str], text: str, rows: Path) -> dict[str, float]:
    """The nanoseconds a row of each call that contains the text. The rows are left in a Parquet file."""
    printed = subprocess.check_output([*command, f"--save={rows}", text], text=True, cwd=HERE.parent)
    return {call: float(nanos) for nanos, call in (line.split(maxsplit=1) for line in printed.splitlines()[1:])}


class Peer:
    def __init__(self, rows: Path) -> None:
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute("SET TimeZone = 'UTC'")
        self.connection.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(rows)])
        self.rows, self.columns = len(self.connection.table("t")), self.connection.table("t").columns
        self.reading = cache(self.query_nanos)

    def query_nanos(self, select: str) -> float:
        def seconds() -> float:
            start = time.process_time()
            self.connection.execute(f"EXPLAIN ANALYZE SELECT {select} FROM t").fetchall()
            return time.process_time() - start

        return min(seconds() for _ in range(RUNS)) * 1e9 / self.rows

    def call_nanos(self, call: str) -> tuple[float, float]:
        """The time net of the scan, and the whole time."""
        words = re.findall(r"'[^']*'|\w+", call)
        read = ", ".join(column for column in self.columns if column in words) or "1"
        whole = self.query_nanos(call)
        return max(whole - self.reading(read), 0), whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="time only the calls that contain this")
    parser.add_argument("--bench", help="benches/functions.rs, already built")
    arguments = parser.parse_args()
    through_cargo = ["cargo", "bench", "--all-features", "--bench", "functions", "--"]
    command = [arguments.bench] if arguments.bench else through_cargo
    table = tomllib.loads((HERE / "functions_duckdb.toml").read_text())
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.parquet")
        ours, peer = time_ours(command, arguments.text, rows), Peer(rows)
    lacking = re.compile("|".join(map(re.escape, table["lacking"])))
    theirs = {call: peer.call_nanos(table["spelling"].get(call, call)) for call in ours if not lacking.search(call)}

    print("ns per row: ours, and DuckDB's net and whole\n    ours     net   whole  call")
    for call in sorted(theirs, key=lambda call: theirs[call][0] - ours[call]):
        print(f"{ours[call]:8.1f}{theirs[call][0]:8.1f}{theirs[call][1]:8.1f}  {call}")
    median = statistics.median(ours[call] for call in theirs)
    print(f"DuckDB has {len(theirs)} calls and lacks {len(ours) - len(theirs)}. Our median is {median:.1f}.")
    for column, name in enumerate(["net", "whole"]):
        pairs = [(ours[call], times[column]) for call, times in theirs.items()]
        faster = sum(own <= peer for own, peer in pairs)
        slower = sum(own - peer > max(TIE_NANOS, TIE_SHARE * peer) for own, peer in pairs)
        print(
            f"Against its {name} time (median {statistics.median(peer for _, peer in pairs):.1f}): "
            f"no slower in {faster}, slower within noise in {len(pairs) - faster - slower}, slower in {slower}."
        )


if __name__ == "__main__":
    main()
