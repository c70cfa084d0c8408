"""Ten times the input takes at most fifteen times the work.

Work is the number of instructions that Valgrind counts, which no other program can disturb. The
benchmark has the times of these jobs and of more.
"""

import re
import subprocess

import pytest
from samples.growth import JOBS
from support.api import BUILD

# Each run under Valgrind costs a second, so these are the jobs that are most at risk.
TESTED = r"""(?x) images.*(obj|mm3d) | (objects|ones|^frames).*(glb|mm3d) | triangles
    | one.group | --clips | without | in/\*"""


def instructions(job, size, folder):
    arguments = job.prepare(folder, size)
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    command = [*counter, BUILD / "meshbuf", *arguments, "--threads=1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(re.search(r"I +refs: +([\d,]+)", done.stderr)[1].replace(",", ""))


@pytest.mark.parametrize("job", [it for it in JOBS if re.search(TESTED, str(it))], ids=str)
def test_work_grows_with_the_input(job, tmp_path):
    small, large = (instructions(job, n * job.size, tmp_path / str(n)) for n in (1, 10))
    assert large <= 15 * small
