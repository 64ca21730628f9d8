#!/usr/bin/env python3
"""Records random queries over random tables on Flink, and runs the same cases through our client.

A folder that is already recorded is only compared again.
"""

import argparse
import random
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import casefile

KINDS = {"k": "INT", "n": "INT", "b": "BIGINT", "d": "DECIMAL(6, 2)", "s": "STRING"}
TABLES = ("t1", "t2", "t3")
WORDS = ("a", "b", "ab", "Z", "é")
QUERIES_PER_CASE = 50


@dataclass(frozen=True)
class Column:
    sql: str
    kind: str  # "int", "decimal" or "string"


def columns_of(alias: str) -> list[Column]:
    kinds = {"STRING": "string", "DECIMAL(6, 2)": "decimal"}
    return [Column(f"{alias}.{name}", kinds.get(kind, "int")) for name, kind in KINDS.items()]


class Generator:
    """Every relation has the columns of `KINDS`, so that any can stand wherever a table can."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.aliases = 0

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def choose(self, *makers: Callable[[], str]) -> str:
        return self.random.choice(makers)()

    def small(self, low: int = 0, high: int = 6) -> int:
        return self.random.randint(low, high)

    def alias(self) -> str:
        self.aliases += 1
        return f"r{self.aliases}"

    def rows(self) -> str:
        time, lines = datetime(2024, 1, 1), []
        for number in range(self.small(25, 40)):
            time += timedelta(seconds=self.random.choice((1, 1, 2, 3, 5, 11)))
            cells = [
                self.small(0, 3),
                self.small(-2, 8),
                self.small(0, 50),
                f"{self.small(-500, 900) / 100:.2f}",
                self.pick(*WORDS),
            ]
            lines.append(
                ",".join([*("NULL" if self.small(1, 8) == 1 else str(cell) for cell in cells), str(number), str(time)])
            )
        return "\n".join(lines) + "\n"

    def column(self, scope: list[Column], kind: str) -> str:
        return self.random.choice([column.sql for column in scope if column.kind == kind])

    def value(self, scope: list[Column], kind: str, depth: int = 1) -> str:
        if depth == 0 or self.small(0, 2):
            return self.column(scope, kind)
        a, b = self.value(scope, kind, depth - 1), self.value(scope, kind, depth - 1)
        combined = (
            f"({a} || {b})" if kind == "string" else f"({a} {self.pick('+', '-')} {self.pick(b, str(self.small()))})"
        )
        return self.pick(combined, f"COALESCE({a}, {b})", f"CASE WHEN {self.condition(scope, 0)} THEN {a} ELSE {b} END")

    def condition(self, scope: list[Column], depth: int = 1) -> str:
        if depth and self.small(0, 2) == 0:
            return f"({self.condition(scope, depth - 1)} {self.pick('AND', 'OR', 'OR NOT')} {self.condition(scope, depth - 1)})"
        number, sign = self.column(scope, self.pick("int", "int", "decimal")), self.pick("<", ">", "<>", ">=", "<=")
        return self.pick(
            f"{number} {sign} {self.small()}",
            f"{number} {sign} {self.column(scope, 'int')}",
            f"{self.column(scope, 'string')} {sign} '{self.pick(*WORDS)}'",
            f"{number} IS {self.pick('', 'NOT ', 'NOT ')}NULL",
        )

    def aggregate(self, scope: list[Column], kind: str, clauses: bool = True) -> str:
        functions = {
            "int": ("SUM", "MIN", "MAX", "COUNT", "AVG"),
            "decimal": ("SUM", "MIN", "MAX", "AVG"),
            "string": ("MIN", "MAX"),
        }
        function = self.pick(*functions[kind])
        distinct = "DISTINCT " if clauses and self.small(0, 3) == 0 else ""
        kept = f" FILTER (WHERE {self.condition(scope, 0)})" if clauses and self.small(0, 4) == 0 else ""
        return f"{function}({distinct}{self.value(scope, kind)}){kept}"

    def select_list(self, cell: Callable[[str], str]) -> str:
        return ", ".join(f"{cell(column.kind)} AS {name}" for name, column in zip(KINDS, columns_of(""), strict=True))

    def source(self, depth: int) -> tuple[str, list[Column]]:
        alias = self.alias()
        return (
            f"{f'({self.relation(depth - 1)})' if depth > 0 and self.small(0, 1) else self.pick(*TABLES)} {alias}",
            columns_of(alias),
        )

    def subquery_test(self, scope: list[Column]) -> str:
        table, inner = self.source(0)
        tests = [self.condition(inner, 0)]
        if self.small(0, 1):
            tests.append(f"{inner[0].sql} = {scope[0].sql}")
        rest = f"FROM {table} WHERE {' AND '.join(tests)}"
        return self.pick(
            f"{self.pick('', 'NOT ')}EXISTS (SELECT 1 {rest} AND {inner[1].sql} {self.pick('=', '>')} {scope[1].sql})",
            f"{self.column(scope, 'int')} {self.pick('', 'NOT ')}IN (SELECT {self.column(inner, 'int')} {rest})",
            f"{self.column(scope, 'int')} > (SELECT {self.aggregate(inner, 'int', clauses=False)} {rest})",
        )

    def relation(self, depth: int) -> str:
        table, scope = self.source(depth)
        where = f" WHERE {self.condition(scope)}" if self.small(0, 1) else ""
        every_column = ", ".join(column.sql for column in scope)
        total_order = ", ".join(
            f"{column.sql}{self.pick('', ' DESC', ' NULLS LAST')}" for column in self.random.sample(scope, len(scope))
        )

        def values(over: list[Column]) -> str:
            return self.select_list(lambda kind: self.value(over, kind))

        def join() -> str:
            other, right = self.source(depth)
            on = f"{self.column(scope, 'int')} = {self.column(right, 'int')}{self.pick('', f' AND {self.condition(scope + right)}')}"
            return f"SELECT {values(scope + right)} FROM {table} {self.pick('', 'LEFT', 'RIGHT', 'FULL')} JOIN {other} ON {on}{where}"

        def group() -> str:
            k, s = scope[0].sql, scope[4].sql
            keys = self.pick(
                f"{k}, {s}", f"{k}, {s}", f"ROLLUP ({k}, {s})", f"CUBE ({k}, {s})", f"GROUPING SETS (({k}), ({s}))"
            )
            n, b, d = (self.aggregate(scope, kind) for kind in ("int", "int", "decimal"))
            having = self.pick("", "", f" HAVING {self.aggregate(scope, 'int')} > {self.small()}")
            return (
                f"SELECT {k} AS k, {n} AS n, {b} AS b, {d} AS d, {s} AS s FROM {table}{where} GROUP BY {keys}{having}"
            )

        def over() -> str:
            window = f"PARTITION BY {scope[0].sql} ORDER BY {total_order}"
            frame = self.pick(
                "", " ROWS BETWEEN 2 PRECEDING AND CURRENT ROW", " ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING"
            )
            n = self.pick("ROW_NUMBER()", "RANK()", "DENSE_RANK()", f"LAG({scope[1].sql})", f"LEAD({scope[2].sql}, 2)")
            b, d = (
                f"{self.aggregate(scope, kind, clauses=False)} OVER ({window}{frame})" for kind in ("int", "decimal")
            )
            return f"SELECT {scope[0].sql} AS k, {n} OVER ({window}) AS n, {b} AS b, {d} AS d, {scope[4].sql} AS s FROM {table}{where}"

        operator = self.pick("UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
        narrow = "k, 1 AS n, 2 AS b, 1.5 AS d, s"
        return self.choose(
            join,
            join,
            group,
            group,
            over,
            lambda: f"SELECT {self.pick('', 'DISTINCT ')}{values(scope)} FROM {table}{where}",
            lambda: (
                f"SELECT {every_column} FROM {table} WHERE {self.subquery_test(scope)}{self.pick('', '', f' OR {self.condition(scope, 0)}')}"
            ),
            lambda: f"SELECT {narrow} FROM {table}{where} {operator} SELECT {narrow} FROM {self.source(depth)[0]}",
            lambda: f"SELECT {every_column} FROM {table} ORDER BY {total_order} LIMIT {self.small(1, 20)}",
            lambda: (
                f"SELECT {every_column} FROM {table} QUALIFY ROW_NUMBER() OVER (PARTITION BY {scope[0].sql} ORDER BY {total_order}) <= {self.small(1, 3)}"
            ),
        )

    def seconds(self, count: int) -> str:
        return f"INTERVAL '{count}' SECOND"

    def window(self) -> str:
        scope, step = columns_of("w"), self.small(2, 15)
        lengths = f"{self.seconds(step)}, {self.seconds(step * self.small(1, 4))}"
        offset = self.pick("", f", {self.seconds(self.small(-1, 1))}")
        table = self.pick(*TABLES)
        call = self.pick(
            f"TUMBLE(TABLE {table}, DESCRIPTOR(ts), {self.seconds(step)}{offset})",
            f"HOP(TABLE {table}, DESCRIPTOR(ts), {lengths}{offset})",
            f"CUMULATE(TABLE {table}, DESCRIPTOR(ts), {lengths}{offset})",
            f"SESSION(TABLE {table} PARTITION BY k, DESCRIPTOR(ts), {self.seconds(step)})",
        )
        results = ", ".join(self.aggregate(scope, kind) for kind in ("int", "decimal", "string"))
        where = self.pick("", f" WHERE {self.condition(scope)}")
        return f"SELECT k, window_start, window_end, {results} FROM TABLE({call}) w{where} GROUP BY k, window_start, window_end"

    def pattern(self) -> str:
        names = "ABCD"[: self.small(2, 4)]
        quantifiers = [self.pick("", "", "+", "*", "?", "+?", "*?", "{2}", "{1,3}", "{2,}") for _ in names[1:]] + [""]
        for position in range(1, len(names)):
            if quantifiers[position - 1] in ("+", "*", "{1,3}", "{2,}") and quantifiers[position] in ("*", "?", "*?"):
                quantifiers[position] = ""  # Flink refuses an optional variable after a greedy one.
        definitions = []
        for position, name in enumerate(names):
            earlier = self.pick(*names[: position + 1])
            test = self.pick(
                self.condition(columns_of(name), 0),
                self.condition(columns_of(name), 0),
                f"{name}.b > COALESCE(LAST({earlier}.b, {int(earlier == name)}), 10)",
                f"SUM({name}.n) < {self.small(3, 15)}",
            )
            definitions.append(f"{name} AS {test}")
        measures = ", ".join(f"FIRST({name}.id) AS first_{name}, COUNT({name}.id) AS count_{name}" for name in names)
        elements = " ".join(name + quantifier for name, quantifier in zip(names, quantifiers, strict=True))
        return (
            f"SELECT * FROM {self.pick(*TABLES)} MATCH_RECOGNIZE ({self.pick('', 'PARTITION BY k ')}ORDER BY ts MEASURES {measures} "
            f"AFTER MATCH SKIP {self.pick('PAST LAST ROW', 'TO NEXT ROW')} PATTERN ({elements})"
            f"{self.pick('', f' WITHIN {self.seconds(self.small(5, 60))}')} DEFINE {', '.join(definitions)})"
        )

    def timed(self) -> str:
        left, right, scope = self.pick(*TABLES), self.pick(*TABLES), columns_of("x")
        extra = self.pick("", f" AND {self.condition(scope + columns_of('y'), 0)}")
        band = f"y.ts BETWEEN x.ts - {self.seconds(self.small(0, 9))} AND x.ts + {self.seconds(self.small(0, 9))}"
        frame = self.pick("", f" ROWS {self.small()} PRECEDING", f" RANGE {self.seconds(self.small(1, 30))} PRECEDING")
        return self.choose(
            self.window,
            self.window,
            self.pattern,
            self.pattern,
            lambda: (
                f"SELECT x.id, y.id FROM {left} x {self.pick('', 'LEFT', 'RIGHT', 'FULL')} JOIN {right} y ON x.k = y.k AND {band}{extra}"
            ),
            lambda: (
                f"SELECT x.id, y.id FROM {left} x {self.pick('', 'LEFT')} JOIN latest FOR SYSTEM_TIME AS OF x.ts y ON x.k = y.k{extra}"
            ),
            lambda: (
                f"SELECT id, {self.aggregate(scope, self.pick('int', 'decimal'), clauses=False)} OVER (PARTITION BY k ORDER BY ts{frame}) FROM {left} x"
            ),
        )


def declare(table: str, seed: int) -> str:
    columns = ", ".join(f"{name} {kind}" for name, kind in KINDS.items())
    options = (
        f"'connector' = 'filesystem', 'path' = 'data/{table}_{seed}.csv', 'format' = 'csv', 'csv.null-literal' = 'NULL'"
    )
    return f"CREATE TABLE {table} ({columns}, id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND) WITH ({options})"


def write_cases(folder: Path, seed: int, count: int) -> None:
    """Relational queries are for batch mode, and those on time for streaming mode."""
    generator = Generator(seed)
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for table in TABLES:
        (folder / "data" / f"{table}_{seed}.csv").write_text(generator.rows(), "utf-8")
    tables = [declare(table, seed) for table in TABLES]
    latest = "CREATE VIEW latest AS SELECT k, n, b, d, s, id, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS rn FROM t3 WHERE k IS NOT NULL) WHERE rn = 1"
    for number, first in enumerate(range(0, count, QUERIES_PER_CASE)):
        size = min(QUERIES_PER_CASE, count - first)
        if number % 2:
            statements = [*tables, latest, *(generator.timed() for _ in range(size))]
        else:
            statements = [
                "SET 'execution.runtime-mode' = 'batch'",
                *tables,
                *(generator.relation(1) for _ in range(size)),
            ]
        (folder / f"queries_{seed}_{number}.sql").write_text("".join(f"{sql};\n" for sql in statements), "utf-8")


def record(folder: Path, recorder: list[str]) -> None:
    """Adds Flink's answers, and drops the queries that it fails on."""
    with (folder / "recorder.log").open("w") as log:
        subprocess.run([*recorder, str(folder)], stdout=log, check=False)
    for case in casefile.find([folder]):
        casefile.write(case, [kept for kept in casefile.parse(case) if kept.notes or not kept.sql.startswith("SELECT")])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the cases are, or are to be written")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=500, help="how many queries (default: %(default)s)")
    parser.add_argument(
        "--recorder", type=shlex.split, default=[sys.executable, str(Path(__file__).with_name("record.py"))]
    )
    parser.add_argument("--client", type=Path, required=True, help="the datafusion-flink binary")
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        write_cases(arguments.folder, arguments.seed, arguments.count)
        record(arguments.folder, arguments.recorder)
    return subprocess.run([arguments.client.resolve(), "test", arguments.folder], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
