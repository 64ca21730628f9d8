#!/usr/bin/env python3
"""Runs random expressions on Flink and on our client, and reports where their types or values differ.

It writes conformance cases into a folder, has a recorder add Flink's answers to them, and runs the same statements
through the client. A folder that is already recorded is only compared again.
"""

import argparse
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import recording
from expression_grammar import COLUMNS, TOP_KINDS, expression, row

ROWS = 12
GROUP_SIZE = 16
ZONES = ["UTC", "Asia/Kolkata", "America/New_York"]

Table = list[list[str]]


@dataclass
class Group:
    """Expressions that share one Flink job, with what Flink printed for them."""

    expressions: list[str]
    described: Table
    rows: Table


def preamble(seed: int) -> str:
    return (
        "SET 'table.describe.style' = 'flink-2';\n"
        f"SET 'table.local-time-zone' = '{ZONES[seed % len(ZONES)]}';\n"
        f"CREATE TABLE t ({COLUMNS})\n"
        "WITH ('connector' = 'filesystem', 'path' = 'data/rows.json', 'format' = 'json');\n"
    )


def statements(view: str, expressions: list[str]) -> str:
    columns = "".join(f",\n  {text} AS c{number}" for number, text in enumerate(expressions))
    return f"\nCREATE TEMPORARY VIEW {view} AS SELECT id{columns}\nFROM t;\nDESCRIBE {view};\nSELECT * FROM {view};\n"


def tables(text: str) -> list[Table]:
    """The rows of each printed table. Spaces at the ends of a cell cannot be told from its padding."""
    found = re.findall(r"^\+[-+]+\n.*\n\+[-+]+\n((?:\|.*\n)+)\+", text, re.MULTILINE)
    return [[[cell.strip(" ") for cell in line.split("|")[1:-1]] for line in body.split("\n")[:-1]] for body in found]


def read_groups(case: Path) -> list[Group]:
    groups = []
    for part in case.read_text("utf-8").split("CREATE TEMPORARY VIEW")[1:]:
        printed = tables(re.sub(r"^--\| ", "", part, flags=re.MULTILINE))
        described, rows = printed if len(printed) == 2 else ([], [])
        groups.append(Group(re.findall(r"^  (.*) AS c\d+,?$", part, re.MULTILINE), described, rows))
    return groups


def record(folder: Path, seed: int, count: int, recorder: list[str]) -> None:
    rng = random.Random(seed)
    (folder / "data").mkdir(parents=True)
    (folder / "data/rows.json").write_text("".join(row(rng, number) + "\n" for number in range(ROWS)))
    pending: dict[str, None] = {}
    while len(pending) < count:
        pending[expression(rng, rng.choice(TOP_KINDS), rng.randint(1, 4))] = None
    groups = [list(pending)]
    # One expression that Flink fails on takes its whole group with it, so such groups are tried again in parts.
    for size in (GROUP_SIZE, 4, 1):
        parts = [group[start : start + size] for group in groups for start in range(0, len(group), size)]
        case = folder / f"groups_of_{size}.sql"
        case.write_text(preamble(seed) + "".join(statements(f"v{n}", part) for n, part in enumerate(parts)), "utf-8")
        recording.run(recorder, [case], folder)
        groups = [group.expressions for group in read_groups(case) if not group.rows]


def answers(group: Group) -> list[list[str]]:
    """For each expression: its type, its nullability, and then its value in each row."""
    rows = sorted(group.rows, key=lambda cells: int(cells[0]))
    return [
        group.described[column][1:3] + [cells[column] for cells in rows] for column in range(1, len(group.described))
    ]


def run_client(client: Path, folder: Path, seed: int, expressions: list[str]) -> list[list[str]]:
    (folder / "client.txt").write_text(preamble(seed) + statements("v", expressions), "utf-8")
    done = subprocess.run([client, "-f", "client.txt"], cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode == 0:
        return answers(Group(expressions, *tables(done.stdout)))
    if len(expressions) == 1:
        return [[done.stderr[done.stderr.find("[ERROR]") :].split("\n")[0]]]
    return [run_client(client, folder, seed, [text])[0] for text in expressions]


def compare(client: Path, folder: Path, seed: int) -> tuple[int, int]:
    """Prints each difference. Returns how many expressions agree, and how many Flink ran."""
    agreed = total = 0
    for group in (group for case in sorted(folder.glob("*.sql")) for group in read_groups(case) if group.rows):
        ours = run_client(client, folder, seed, group.expressions)
        for text, expected, actual in zip(group.expressions, answers(group), ours, strict=True):
            total += 1
            agreed += expected == actual
            if expected != actual:
                at = next(at for at, pair in enumerate(zip(expected, actual, strict=False)) if pair[0] != pair[1])
                what = ["type", "nullable"][at] if at < 2 else f"id {at - 2}"
                print(f"{text}\n    {what}: Flink {expected[at]!r}, ours {actual[at]!r}")
    return agreed, total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the cases are, or are to be written")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=5000, help="how many expressions (default: %(default)s)")
    recording.add_flag(parser)
    parser.add_argument("--client", type=Path, help="the datafusion-flink binary; without it, only record")
    args = parser.parse_args()
    if not args.folder.exists():
        record(args.folder, args.seed, args.count, args.recorder)
    if not args.client:
        return 0
    agreed, total = compare(args.client.resolve(), args.folder, args.seed)
    print(f"{agreed} of the {total} expressions that Flink ran agree")
    return int(total == 0 or agreed < total)


if __name__ == "__main__":
    sys.exit(main())
