"""Each test compiles a small kernel of its own, in new processes."""

import os
import subprocess
import sys

import pytest

PIECE = "from paraos_dask.jit import inlined\n\n@inlined\ndef step(x):\n    return x + {}\n"
KERNEL = (
    "from paraos_dask.jit import kernel\nfrom .piece import step\n\n@kernel\ndef run(x): return step(x)\n"
)
CALLER = """
from concurrent.futures import ThreadPoolExecutor
from sample.whole import run
print(set(ThreadPoolExecutor(3).map(run, [1] * 3)), sum(run.stats.cache_misses.values()))
"""


@pytest.fixture
def start(tmp_path):
    """Starts a process that prints the kernel's answers, and how often it compiled."""
    for folder in ("sample", "temporary"):
        (tmp_path / folder).mkdir()
    (tmp_path / "sample" / "piece.py").write_text(PIECE.format(1))
    (tmp_path / "sample" / "whole.py").write_text(KERNEL)
    kept = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }

    def start(home="home"):
        places = {"HOME": str(tmp_path / home), "TMPDIR": str(tmp_path / "temporary")}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", CALLER],
            cwd=tmp_path,
            env=kept | places,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


def output(process):
    return process.communicate()[0].splitlines()


def test_a_kernel_compiles_once_under_concurrent_first_use_and_again_when_an_import_changes(start, tmp_path):
    compiled = ["Compiling kernels for this machine. Later runs reuse them.", "{2} 1"]
    assert sorted(map(output, [start(), start(), start()])) == [compiled, ["{2} 0"], ["{2} 0"]]
    (tmp_path / "sample" / "piece.py").write_text(PIECE.format(2))
    assert output(start())[-1] == "{3} 1"


def test_home_and_the_install_need_not_be_writable(start, tmp_path):
    # A file in a folder's place stops even root from writing there.
    (tmp_path / "file").touch()
    (tmp_path / "sample" / "__pycache__").touch()
    assert [output(start("file"))[-1] for _ in range(2)] == ["{2} 1", "{2} 0"]
    (cache,) = (tmp_path / "temporary").iterdir()
    assert cache.stat().st_mode & 0o777 == 0o700

    cache.chmod(0o777)
    assert output(start("file"))[-1] == "{2} 1", "a cache that others can write to is not loaded"
