#!/usr/bin/env python3
"""Makes docs/examples.png from the pictures of three C examples. Run `make test` first."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = ROOT / "target/release"
PANEL = 400, 320
GAP = 6
# Each example's models, and the part of its picture that is shown.
EXAMPLES = {
    "walk_level": (["courtyard.glb", "robot.iqm"], (200, 50, 850, 570)),
    "crowd": (["runner.iqm"], (330, 260, 755, 600)),
    "pbr_shadow": (["spheres.glb"], (125, 40, 700, 500)),
}


def drawn(example: str, models: list[str], folder: Path) -> Image.Image:
    program, picture = folder / example, folder / f"{example}.png"
    linking = [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lmeshbuf", "-lEGL", "-lOpenGL", "-lm"]
    source = f"c-examples/{example}.c"
    subprocess.run(["cc", "-Iinclude", source, "-o", program, *linking], cwd=ROOT, check=True)
    subprocess.run([program, *models, picture], cwd=ROOT / "c-examples/assets", check=True)
    return Image.open(picture).convert("RGB")


def main() -> None:
    step = PANEL[0] + GAP
    whole = Image.new("RGB", (len(EXAMPLES) * step - GAP, PANEL[1]), "white")
    with tempfile.TemporaryDirectory() as folder:
        for number, (example, (models, box)) in enumerate(EXAMPLES.items()):
            panel = drawn(example, models, Path(folder)).resize(
                PANEL, Image.Resampling.LANCZOS, box
            )
            whole.paste(panel, (number * step, 0))
    whole.save(ROOT / "docs/examples.png", optimize=True)


if __name__ == "__main__":
    main()
