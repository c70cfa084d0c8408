"""A lighthouse in OBJ: a brick texture, a cut-out railing, glass, and a lamp that glows."""

from __future__ import annotations

import math
from pathlib import Path

from .png import Color, paint

SIDES = 20

# Name, material, how often the texture goes around, and the outline as (radius, height).
PARTS: list[tuple[str, str, int, list[tuple[float, float]]]] = [
    ("rock", "stone", 1, [(0, 0), (2.3, 0), (2.1, 0.35), (1.45, 0.6), (0, 0.6)]),
    ("tower", "brick", 2, [(1.15, 0.6), (0.72, 4.2)]),
    ("gallery", "iron", 1, [(0.72, 4.0), (1.15, 4.25), (1.15, 4.35), (0, 4.35)]),
    ("railing", "railing", 20, [(1.1, 4.35), (1.1, 4.8)]),
    ("lamp", "lamp", 1, [(0.1, 4.35), (0.1, 4.6), (0.3, 4.8), (0.3, 5.0), (0, 5.15)]),
    ("windows", "glass", 1, [(0.62, 4.35), (0.62, 5.3)]),
    ("roof", "iron", 1, [(0, 5.3), (0.82, 5.3), (0.1, 5.9), (0, 6.3)]),
]

LIBRARY = """\
newmtl stone
Kd 0.45 0.46 0.42

newmtl brick
map_Kd lighthouse_brick.png

newmtl iron
Kd 0.16 0.2 0.22
Ks 0.8 0.8 0.8
Ns 40

newmtl railing
map_Kd lighthouse_railing.png

newmtl lamp
Kd 0.2 0.2 0.1
Ke 1 0.85 0.35

newmtl glass
Kd 0.7 0.9 1
d 0.25
"""


def brick(x: int, y: int) -> Color:
    row = y // 4
    column, inside = divmod(x + 4 * (row % 2), 8)
    shade = 0.78 if y % 4 == 3 or inside == 7 else 1 - 0.03 * ((row * 7 + column * 5) % 4)
    red, green, blue = (205, 52, 45) if y // 24 % 2 else (248, 243, 232)
    return int(red * shade), int(green * shade), int(blue * shade), 255


def railing(x: int, y: int) -> Color:
    return 235, 235, 230, 255 if x < 5 or y < 4 or 16 <= y < 19 else 0


def write(folder: Path) -> None:
    lines = ["mtllib lighthouse.mtl"]
    for name, material, repeats, outline in PARTS:
        lines += [f"o {name}", f"usemtl {material}"]
        for bottom, top in zip(outline, outline[1:], strict=False):
            outwards, upwards = top[1] - bottom[1], bottom[0] - top[0]
            for side in range(SIDES + 1):
                sin, cos = math.sin(math.tau * side / SIDES), math.cos(math.tau * side / SIDES)
                lines.append(f"vn {outwards * sin:.3f} {upwards:.3f} {outwards * cos:.3f}")
                for v, (radius, height) in enumerate([bottom, top]):
                    lines.append(f"v {radius * sin:.3f} {height} {radius * cos:.3f}")
                    lines.append(f"vt {repeats * side / SIDES:g} {v}")
                if side > 0:
                    lines.append("f -4/-4/-2 -2/-2/-1 -1/-1/-1 -3/-3/-2")
    (folder / "lighthouse.obj").write_text("\n".join(lines) + "\n")
    (folder / "lighthouse.mtl").write_text(LIBRARY)
    paint(folder / "lighthouse_brick.png", 96, 120, brick)
    paint(folder / "lighthouse_railing.png", 32, 32, railing)
