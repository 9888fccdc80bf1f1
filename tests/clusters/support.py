import subprocess
import time
from contextlib import suppress

import psutil

PATIENCE = 180


def until(condition):
    """Wait for a true value and return it. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def queued(states="PENDING,RUNNING"):
    """The ids of the test SLURM's jobs."""
    return subprocess.check_output(["squeue", "-h", "-o", "%i", "-t", states], text=True).split()


def listening_hosts(pids):
    hosts = set()
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            hosts |= {c.laddr.ip for c in psutil.Process(pid).net_connections() if c.status == "LISTEN"}
    return hosts


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
