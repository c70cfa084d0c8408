#!/usr/bin/env python3
"""Writes the sample models in c-examples/assets. They are committed; run this to change them."""

from __future__ import annotations

from pathlib import Path

from samples import courtyard, lighthouse, robot, runner, spheres, walker

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent.parent / "c-examples" / "assets"
    courtyard.write(folder)
    lighthouse.write(folder)
    robot.write(folder)
    runner.write(folder)
    spheres.write(folder)
    walker.write(folder)
