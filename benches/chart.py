#!/usr/bin/env python3
"""Draws the speed-ups in one of the tables of `compare.py`, from standard input, as an SVG bar chart."""

import sys
from html import escape

LABEL_WIDTH, PIXELS_PER_TIME, ROW_HEIGHT = 130, 90, 22


def chart(table: list[list[str]]) -> str:
    column = table[0].index("times best native peer")
    bars = [(row[0], float(row[column].strip("*"))) for row in table[2:] if row[column] != "-"]
    width = LABEL_WIDTH + PIXELS_PER_TIME * max(ratio for _, ratio in bars) + 60
    height = ROW_HEIGHT * (len(bars) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LABEL_WIDTH}" y="16">Times the speed of the best native peer (line)</text>',
    ]
    for position, (name, ratio) in enumerate(bars, 1):
        top, length = position * ROW_HEIGHT + 6, ratio * PIXELS_PER_TIME
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.0f}" height="16" fill="#4878a8"/>',
            f'<text x="{LABEL_WIDTH + length + 6:.0f}" y="{top + 13}">{ratio:.1f}</text>',
        ]
    peer = LABEL_WIDTH + PIXELS_PER_TIME
    return "\n".join([*parts, f'<path d="M{peer} {ROW_HEIGHT}V{height - 12}" stroke="black"/>', "</svg>"])


if __name__ == "__main__":
    print(chart([[cell.strip() for cell in line.split("|")[1:-1]] for line in sys.stdin if line.startswith("|")]))
