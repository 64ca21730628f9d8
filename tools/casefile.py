"""The case format: a Flink SQL script whose comments hold the expected results."""

import re
from dataclasses import dataclass, field
from pathlib import Path

OUTPUT, ERROR, ANY_OUTPUT = "--|", "--!", "--?"
_STATEMENT_SET = re.compile(r"\s*(EXECUTE|BEGIN|EXPLAIN)\s+STATEMENT\s+SET", re.IGNORECASE)


@dataclass
class Statement:
    """A statement, with the comments and blank lines above it and the notes below it."""

    line: int = 0
    lead: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def sql(self) -> str:
        return "\n".join(self.lines)

    @property
    def complete(self) -> bool:
        if _STATEMENT_SET.match(self.sql):
            return bool(re.search(r"\bEND\s*;\s*$", self.sql, re.IGNORECASE))
        return self.sql.rstrip().endswith(";")

    def has_note(self, mark: str) -> bool:
        return any(note.startswith(mark) for note in self.notes)

    @property
    def ordered(self) -> bool:
        """Row order counts, except in a query with no outermost ORDER BY."""
        text = re.sub(r"'[^']*'|`[^`]*`|--[^\n]*", "", self.sql)
        if not re.match(r"\s*(SELECT|WITH|VALUES|TABLE|\()", text, re.IGNORECASE):
            return True
        while (flat := re.sub(r"\([^()]*\)", " ", text)) != text:
            text = flat
        return bool(re.search(r"\bORDER\s+BY\b", text, re.IGNORECASE))


def parse(path: Path) -> list[Statement]:
    done: list[Statement] = []
    current = Statement()
    for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
        if done and not current.lines and line.startswith((OUTPUT, ERROR, ANY_OUTPUT)):
            done[-1].notes.append(line)
        elif not current.lines and (not line.strip() or line.startswith("--")):
            current.lead.append(line)
        else:
            current.line = current.line or number
            current.lines.append(line)
            if current.complete:
                done.append(current)
                current = Statement()
    if current.lines:
        raise SystemExit(f"{path}:{current.line}: the statement has no closing ';'")
    return done


def write(path: Path, statements: list[Statement]) -> None:
    lines = [line for statement in statements for line in statement.lead + statement.lines + statement.notes]
    path.write_text("\n".join(lines) + "\n", "utf-8")


def find(paths: list[Path]) -> list[Path]:
    """The given cases, and those below the given folders."""
    return [case.resolve() for path in paths for case in (sorted(path.rglob("*.sql")) if path.is_dir() else [path])]


def data_folder(case: Path) -> Path | None:
    """The nearest data/ folder above the case."""
    return next((folder / "data" for folder in case.parents if (folder / "data").is_dir()), None)
