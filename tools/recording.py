"""The way from the comparison tools to the recorder, which runs on another Python than they do."""

import argparse
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def add_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recorder",
        type=shlex.split,
        default=[str(HERE / "with-flink"), str(HERE / "record.py")],
        help="the command that writes Flink's answers into a case (default: tools/with-flink tools/record.py)",
    )


def run(command: list[str], cases: list[Path], folder: Path) -> None:
    """Its exit status tells nothing, since Flink fails on some generated statements."""
    with (folder / "recorder.log").open("a") as log:
        subprocess.run([*command, *cases], stdout=log, check=False)
