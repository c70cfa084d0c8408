#!/usr/bin/env python3
"""Writes a large model for the benchmark.

Usage: make_workload.py FILE.obj scan|asset|cad TRIANGLES
       make_workload.py FILE.glb copies|shared COUNT VERTICES
"""

import sys
from pathlib import Path

from samples import large, large_obj

if __name__ == "__main__":
    path, kind, sizes = Path(sys.argv[1]), sys.argv[2], [int(size) for size in sys.argv[3:]]
    if path.suffix == ".glb":
        path.write_bytes({"copies": large.copies, "shared": large.patchwork}[kind](*sizes))
    else:
        large_obj.write(path, kind, *sizes)
