#!/usr/bin/env python3
"""Records random queries over random tables on Flink, and runs the same cases through our client.

A folder that is already recorded is only compared again.
"""

import argparse
import re
import subprocess
import sys
from itertools import batched
from pathlib import Path

import casefile
import recording
from query_grammar import TABLES, Generator, preamble

QUERIES_PER_CASE = 50
# Flink slows to a crawl after some hundred jobs in one process.
CASES_PER_JVM = 4
HEADING = "-- query"


def write_cases(folder: Path, seed: int, count: int) -> None:
    """Relational queries are for batch mode. Every third case has those on time, for streaming mode."""
    generator = Generator(seed)
    (folder / "data").mkdir(parents=True)
    for table in TABLES:
        (folder / "data" / f"{table}.csv").write_text(generator.rows(), "utf-8")
    for number, first in enumerate(range(0, count, QUERIES_PER_CASE)):
        mode, query = ("streaming", generator.timed) if number % 3 == 1 else ("batch", lambda: generator.relation(1))
        settings = [f"SET 'execution.runtime-mode' = '{mode}'", "SET 'table.describe.style' = 'flink-2'"]
        text = "".join(f"{sql};\n" for sql in settings + preamble())
        for place in range(first, min(first + QUERIES_PER_CASE, count)):
            text += f"\n{HEADING} {place}\n" + "".join(f"{sql};\n" for sql in generator.statements(query))
        (folder / f"queries_{number}.sql").write_text(text, "utf-8")


def sections(case: Path) -> list[list[casefile.Statement]]:
    """The preamble, and then the statements of each query."""
    found: list[list[casefile.Statement]] = [[]]
    for statement in casefile.parse(case):
        if any(line.startswith(HEADING) for line in statement.lead):
            found.append([])
        found[-1].append(statement)
    return found


def record(folder: Path, recorder: list[str]) -> None:
    """Adds Flink's answers, and drops the queries that it fails on."""
    cases = casefile.find([folder])
    for group in batched(cases, CASES_PER_JVM, strict=False):
        recording.run(recorder, list(group), folder)
    for case in cases:
        opening, *queries = sections(case)
        casefile.write(case, opening + [statement for query in queries if query[-1].notes for statement in query])


def compare(client: Path, folder: Path) -> tuple[int, int]:
    """Prints each difference. Returns how many queries agree, and how many Flink ran."""
    agreed = total = 0
    for case in casefile.find([folder]):
        done = subprocess.run([client, "test", case], capture_output=True, encoding="utf-8", check=False)
        failed = {int(line) for line in re.findall(r"^FAILED .*:(\d+)$", done.stdout, re.MULTILINE)}
        queries = sections(case)[1:]
        total += len(queries)
        if done.returncode != 0:
            print(done.stdout + done.stderr)
        if failed or done.returncode == 0:
            agreed += sum(failed.isdisjoint(statement.line for statement in query) for query in queries)
    return agreed, total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the cases are, or are to be written")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=500, help="how many queries (default: %(default)s)")
    recording.add_flag(parser)
    parser.add_argument("--client", type=Path, required=True, help="the datafusion-flink binary")
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        write_cases(arguments.folder, arguments.seed, arguments.count)
        record(arguments.folder, arguments.recorder)
    agreed, total = compare(arguments.client.resolve(), arguments.folder)
    print(f"{agreed} of the {total} queries that Flink ran agree")
    return int(total == 0 or agreed < total)


if __name__ == "__main__":
    sys.exit(main())
