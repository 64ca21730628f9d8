#!/usr/bin/env python3
"""Runs cases on real Flink and writes its results into them.

Run it as `tools/with-flink tools/record.py CASE`. It exits with 1 where Flink fails a statement that has no `--!` line,
or accepts one that has.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import casefile
from py4j.protocol import Py4JError
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.util.exceptions import JavaException

RUNTIME_MODE = "execution.runtime-mode"
SETTING = re.compile(r"\s*SET\s+'([^']+)'\s*=\s*'([^']*)'\s*;", re.IGNORECASE)
RESET = re.compile(r"\s*RESET\s+'([^']+)'\s*;", re.IGNORECASE)
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx2g -Dfile.encoding=UTF-8"


def starts_with(sql: str, pattern: str) -> bool:
    return bool(re.match(rf"\s*({pattern})", sql, re.IGNORECASE))


def width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def tableau(header: list[str], rows: list[list[str]]) -> list[str]:
    if not rows:
        return ["Empty set"]
    widths = [max(map(width, column)) for column in zip(header, *rows, strict=True)]
    rule = "+" + "+".join("-" * (cells + 2) for cells in widths) + "+"

    def line(cells: list[str]) -> str:
        padded = (" " * (room - width(cell)) + cell for cell, room in zip(cells, widths, strict=True))
        return "| " + " | ".join(padded) + " |"

    count = f"{len(rows)} row{'s' * (len(rows) != 1)} in set"
    return "\n".join([rule, line(header), rule, *map(line, rows), rule, count]).split("\n")


def final_rows(java_result: Any) -> list[list[str]]:
    """Applies the changelog, and renders what is left with Flink's own converter."""
    to_strings, changes = java_result.getRowDataToStringConverter(), java_result.collectInternal()
    rows: list[list[str]] = []
    while changes.hasNext():
        change = changes.next()
        cells = list(to_strings.convert(change))
        if change.getRowKind().shortString().startswith("+"):
            rows.append(cells)
        else:
            rows.remove(cells)
    return rows


def execute(env: TableEnvironment, statement: casefile.Statement) -> list[str]:
    """The lines that the statement prints."""
    if setting := SETTING.match(statement.sql):
        if setting[1] != RUNTIME_MODE:
            env.get_config().set(setting[1], setting[2])
        return []
    if reset := RESET.match(statement.sql):
        env.get_config().get_configuration()._j_configuration.removeKey(reset[1])
        return []
    sql = re.sub(r"^\s*BEGIN\s+STATEMENT\s+SET\s*;", "EXECUTE STATEMENT SET BEGIN", statement.sql, flags=re.IGNORECASE)
    result = env._j_tenv.executeSql(sql)
    if not starts_with(sql, r"SELECT|WITH|VALUES|TABLE|SHOW|DESC|EXPLAIN|\("):
        getattr(result, "await")()
        return []
    rows = final_rows(result)
    if starts_with(sql, r"SHOW\s+CREATE|EXPLAIN"):
        return rows[0][0].rstrip("\n").split("\n")
    if starts_with(sql, "SHOW|DESC"):
        # Flink's client prints a NULL of these as an empty cell.
        rows = [["" if cell == "<NULL>" else cell for cell in row] for row in rows]
    return tableau(list(result.getResolvedSchema().getColumnNames()), rows if statement.ordered else sorted(rows))


def new_environment(first: casefile.Statement) -> TableEnvironment:
    """Flink fixes its mode when it starts, so only a case's first statement can choose batch mode."""
    setting = SETTING.match(first.sql)
    batch = setting is not None and (setting[1], setting[2].lower()) == (RUNTIME_MODE, "batch")
    mode = EnvironmentSettings.in_batch_mode() if batch else EnvironmentSettings.in_streaming_mode()
    env = TableEnvironment.create(mode)
    env.get_config().set("parallelism.default", "1")
    env.get_config().set("restart-strategy.type", "none")
    env.get_config().set("rest.bind-address", "127.0.0.1")
    return env


def reason(error: Exception) -> str:
    causes = re.findall(r"^(?:: |Caused by: )?((?:\w+\.)+\w+(?:Exception|Error)\b.*)", str(error), re.MULTILINE)
    return " <- ".join(cause[:300] for cause in causes[-2:]) or repr(error)[:300]


def record(case: Path) -> int:
    """Gives the number of statements that did not fail or succeed as they are marked to."""
    statements, surprises = casefile.parse(case), 0
    if not statements:
        return 0
    env = new_environment(statements[0])
    for statement in statements:
        place, should_fail = f"{case.name}:{statement.line}", statement.has_note(casefile.ERROR)
        try:
            output = execute(env, statement)
        except (Py4JError, JavaException, ValueError) as error:
            print(f"{place}: {'fails as marked' if should_fail else 'UNEXPECTED FAILURE'}: {reason(error)}")
            surprises += not should_fail
            continue
        if should_fail:
            print(f"{place}: UNEXPECTED SUCCESS", *output, sep="\n")
            surprises += 1
        elif not statement.has_note(casefile.ANY_OUTPUT):
            statement.notes = [f"{casefile.OUTPUT} {line}".rstrip() for line in output]
    casefile.write(case, statements)
    return surprises


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="CASE_OR_FOLDER")
    cases, surprises = casefile.find(parser.parse_args().paths), 0
    os.environ.update(TZ="UTC", JAVA_TOOL_OPTIONS=JAVA_OPTIONS)
    # The JVM fixes its working folder at start, so every case shares this one.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for case in cases:
            shutil.rmtree("out", ignore_errors=True)
            Path("data").unlink(missing_ok=True)
            if data := casefile.data_folder(case):
                Path("data").symlink_to(data)
            surprises += record(case)
    print(f"{len(cases)} cases recorded, {surprises} surprises")
    return int(surprises > 0)


if __name__ == "__main__":
    sys.exit(main())
