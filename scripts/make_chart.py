#!/usr/bin/env python3
"""Draws docs/speed.svg from the table of OBJ loaders in docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WORKLOADS = "Scan", "Asset", "Cad"
LABELS, PANEL, LONGEST_BAR, ROW, TOP = 170, 210, 160, 24, 62


def times() -> dict[str, list[int]]:
    page = (DOCS / "performance.md").read_text()
    table = page.partition("| Loader | Scan ms")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| (.+?) \| (\d+) \| (\d+) \| (\d+) \|", table, re.M)
    return {name: [int(it) for it in values] for name, *values in rows}


def chart() -> str:
    loaders = times()
    del loaders["The floor"]
    baseline = loaders["fast_obj 1.3"]
    scale = LONGEST_BAR / max(a / b for a, b in zip(baseline, loaders["meshbuf"], strict=True))
    width, height = LABELS + PANEL * len(WORKLOADS), TOP + ROW * len(loaders) + 8
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        '<text x="10" y="22" font-weight="bold">'
        "Loading an OBJ file of two million triangles: speed over fast_obj</text>",
    ]
    for row, name in enumerate(loaders):
        y = TOP + ROW * row + 13
        shapes.append(f'<text x="{LABELS - 10}" y="{y}" text-anchor="end">{name}</text>')
    for column, workload in enumerate(WORKLOADS):
        x = LABELS + PANEL * column
        shapes.append(f'<text x="{x}" y="{TOP - 10}">{workload}</text>')
        for row, (name, values) in enumerate(loaders.items()):
            speed, y = baseline[column] / values[column], TOP + ROW * row
            color, length = "#1769aa" if "meshbuf" in name else "#999", round(speed * scale)
            shapes.append(f'<rect x="{x}" y="{y}" width="{length}" height="17" fill="{color}"/>')
            shapes.append(
                f'<text x="{x + length + 5}" y="{y + 13}">{speed:.{1 if speed >= 1 else 2}f}</text>'
            )
    return "\n".join([*shapes, "</svg>", ""])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(chart())
