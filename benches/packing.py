"""Times whole runs of `meshbuf bake` and `meshbuf obj2buf`, beside gltfpack and release 1.0.

Usage: packing.py TOOL RELEASED_TOOL ASSET.obj TEST_DATA FOLDER
"""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

ENGINE = Path("/usr/share/assimp/models/glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb")
EQUAL_PRECISION = ["-cc", "-vp", "16", "-vt", "16", "-vn", "16"]
Command = Sequence[str | Path]


def run(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return 1e3 * (time.perf_counter() - start)


def race(commands: Sequence[Command], rounds: int) -> list[float]:
    """The median milliseconds of commands that take turns."""
    times = [[run(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def kilobytes(file: Path) -> int:
    return round(file.stat().st_size / 1000)


def textured_glb(tool: Path, asset: Path, folder: Path) -> Path:
    """gltfpack drops coordinates that no texture uses, so each material gets a small one."""
    Image.new("RGB", (4, 4), "grey").save(folder / "grey.png")
    library = next(asset.parent.glob("*.mtl"))
    names = [line for line in library.read_text().splitlines() if line.startswith("newmtl")]
    maps = (f"{name}\nNs {number}\nmap_Kd grey.png\n" for number, name in enumerate(names))
    (folder / library.name).write_text("".join(maps))
    run([tool, "convert", shutil.copy(asset, folder), folder / "asset.glb"])
    return folder / "asset.glb"


def beside_gltfpack(tool: Path, inputs: dict[str, tuple[Path, str, str]], folder: Path) -> None:
    ours, theirs, zipped = folder / "out.mbuf", folder / "out.glb", folder / "out.glb.zst"
    print(
        "\n| Input | gltfpack: ms | kB | After zstd, kB | `--compress`: ms | Speed | kB |", end=""
    )
    print(" With `--zstd`, kB |\n|---|" + "--:|" * 7)
    for name, (file, our_flags, their_flags) in inputs.items():
        if not file.exists():
            print(f"Skipped: {name}, which needs {file}", file=sys.stderr)
            continue
        bake: Command = [tool, "bake", "--compress", *our_flags.split(), file, ours]
        pack: Command = [
            "gltfpack",
            *EQUAL_PRECISION,
            *their_flags.split(),
            "-i",
            file,
            "-o",
            theirs,
        ]
        peer, own = race([pack, bake], 11 if kilobytes(file) > 10_000 else 41)
        run(["zstd", "-19", "-f", theirs, "-o", zipped])
        print(f"| {name} | {peer:.0f} | {kilobytes(theirs)} | {kilobytes(zipped)} |", end="")
        print(f" {own:.0f} | {peer / own:.2f} | {kilobytes(ours)} |", end="")
        run([*bake, "--zstd"])
        print(f" {kilobytes(ours)} |")


def beside_release(tool: Path, released: Path, asset: Path, folder: Path) -> None:
    print("\n| Command | 1.0, ms | Today, ms | Speed |\n|---|--:|--:|--:|")
    for flags in "", " -t float", " -t byte -o -s":
        rest: Command = ["obj2buf", *f"-i int{flags}".split(), asset, folder / "out.bin"]
        old, new = race([[released, *rest], [tool, *rest]], 5)
        print(f"| `obj2buf -i int{flags}` | {old:.0f} | {new:.0f} | {old / new:.1f} |")


def main() -> None:
    tool, released, asset, data, folder = map(Path, sys.argv[1:])
    glb = textured_glb(tool, asset, folder)
    inputs = {
        "The asset": (glb, "", ""),
        "The knight": (data / "gltf/knight.glb", "", "-kn"),
        "2CylinderEngine": (ENGINE, "--keep-scene", ""),
    }
    beside_gltfpack(tool, inputs, folder)
    beside_release(tool, released, asset, folder)
    run([released, "bake", "--zstd", glb, folder / "released.mbuf"])
    run([tool, "bake", "--compress", glb, folder / "compressed.mbuf"])
    seconds = run([tool, "bake", "--lods", "3", glb, folder / "out.mbuf"]) / 1e3
    print(f"\nBaking the asset with three levels of detail takes {seconds:.1f} s.")


if __name__ == "__main__":
    main()
