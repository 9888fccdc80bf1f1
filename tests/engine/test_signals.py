"""The driver, in a process of its own, sends itself a signal in the middle of a phase."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from paraos_dask import status

from .support import PHASES, job

DRIVER = """
import os, sys, time, pytest
from paraos_dask.engine import run
from tests.engine import support

def send(space):
    print(len(os.listdir(os.environ["TMPDIR"])), flush=True)
    os.kill(os.getpid(), int(sys.argv[2]))
    while not space.site.stop[0]:  # as a kernel does
        time.sleep(0.01)

patch = pytest.MonkeyPatch()
patch.setattr(run, "_STORE_MEMORY", 0)
support.force_rounds(patch)
support.in_phase(patch, sys.argv[1], send)
support.job(threads=1, store=sys.argv[3] or None)
"""


def drive(temporary, phase, number, store=""):
    return subprocess.run(
        [sys.executable, "-c", DRIVER, phase, str(number.value), str(store)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        capture_output=True,
        timeout=300,
    )


def test_a_driver_killed_in_each_phase_resumes(edges, rounds, tmp_path):
    store = tmp_path / "store"
    for phase in PHASES:
        assert drive(tmp_path, phase, signal.SIGKILL, store).returncode == -signal.SIGKILL
        assert str(status(store)).startswith(f"Stopped; the same call resumes it. {phase}")
    network = job(threads=2, store=store)
    assert network.edges == edges
    assert network.report[["phase", "level"]].values.tolist() == [["orders", 2], ["orders", 3]]


@pytest.mark.usefixtures("edges")
def test_ctrl_c_stops_the_running_task_and_removes_temporary_folders(tmp_path):
    ended = drive(tmp_path, "orders", signal.SIGINT)
    assert (ended.returncode, ended.stdout) == (-signal.SIGINT, b"1\n")
    assert not list(tmp_path.iterdir())
