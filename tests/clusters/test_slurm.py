"""The life of jobs on a real SLURM."""

import os
import re
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, Security

from paraos_dask import learn, simulate
from paraos_dask.engine.clusters import cluster

from .support import PATIENCE, listening_hosts, queued, until

pytestmark = pytest.mark.usefixtures("slurm")

HELD = {"job-extra-directives": ["--hold"]}


def test_jobs_are_private_and_leave_nothing_behind(cluster_file, capsys):
    with cluster(cluster_file(jobs=1, cores=2, processes=2)) as client:
        client.wait_for_workers(2, timeout=PATIENCE)
        pids = [os.getpid(), *client.run(os.getpid).values(), *client.run(os.getppid).values()]
        assert listening_hosts(pids) == {"127.0.0.1"}
        pauses = client.run(lambda dask_worker: dask_worker.memory_manager.memory_pause_fraction)
        assert list(pauses.values()) == [False, False]
        [folder] = Path().glob(".paraos-tls-*")
        assert [stat.S_IMODE(p.stat().st_mode) for p in (folder, *folder.iterdir())] == [0o700, 0o600, 0o600]
        with pytest.raises(OSError):
            Client(client.scheduler.address, security=Security.temporary(), timeout=1, set_as_default=False)
    assert re.search(r"ssh -N -L (\d+):127.0.0.1:\1 \S+@\S+", capsys.readouterr().err)
    assert not queued()
    assert not folder.exists()


def test_a_job_cancelled_while_it_waits_is_replaced_and_an_error_cancels_all(cluster_file, capsys):
    with pytest.raises(ZeroDivisionError), cluster(cluster_file(jobs=1, **HELD)):
        until(lambda: "1 PENDING (JobHeld" in capsys.readouterr().err)
        [first] = queued()
        subprocess.run(["scancel", first], check=True)
        until(lambda: set(queued()) - {first})
        raise ZeroDivisionError
    assert not queued()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_jobs(cluster_file, ending):
    simulate(8).discrete.to_csv("table.csv", index=False)
    command = [sys.executable, "-m", "paraos_dask", "learn", "table.csv", "--cluster", cluster_file(**HELD)]
    # A test run in the background inherits SIGINT as ignored.
    command = ["env", "--default-signal=INT", *command]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        try:
            until(lambda: len(queued()) == 2)
            driver.send_signal(ending)
            assert "Traceback" not in driver.communicate(timeout=PATIENCE)[1]
        finally:
            driver.kill()
    assert driver.returncode == 128 + ending
    assert not queued()
    assert not list(Path().glob(".paraos-tls-*"))


def test_the_queues_refusal_is_passed_on(cluster_file):
    with pytest.raises(ValueError, match="invalid partition"), cluster(cluster_file(queue="nowhere")):
        pass


def test_an_unknown_interface_is_named(cluster_file):
    with pytest.raises(ValueError, match="nothing0"), cluster(cluster_file(interface="nothing0")):
        pass


def test_jobs_that_cannot_start_end_the_wait(cluster_file):
    broken = cluster_file(jobs=1, **{"job-script-prologue": ["exit 1"]})
    with pytest.raises(ValueError, match="ended before a worker connected"), cluster(broken) as client:
        learn(simulate(8).discrete, client=client, progress=False)
