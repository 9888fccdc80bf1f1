import errno
import itertools
import os
import socket
import tempfile
import time
from types import SimpleNamespace

import pytest
from zarr.storage import LocalStore

from paraos_dask import learn, status
from paraos_dask.engine import run, tasks

from .. import reference
from .support import KNOWLEDGE, PHASES, TABLE, in_phase, job, optimum, random_table

pytestmark = pytest.mark.usefixtures("rounds")


def assert_stopped_cleanly(network, resource):
    assert not network.optimal and resource in network.advice
    assert reference.rescored(network.parents, TABLE, "bdeu", **KNOWLEDGE) == pytest.approx(network.score)
    assert network.score <= optimum() + 1e-8
    assert network.bound is None or network.bound >= optimum() - 1e-8


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("resource", ["time", "memory"])
def test_a_limit_in_each_phase_gives_the_best_so_far_and_resumes(resource, phase, edges, tmp_path):
    with pytest.MonkeyPatch.context() as patch:

        def exhaust(space):
            if resource == "time":
                patch.setattr(run, "time", SimpleNamespace(**vars(time) | {"monotonic": lambda: 1e18}))
            else:
                patch.setattr(tasks, "memory_in_use", lambda: 1 << 60)
            while not space.site.stop[0]:
                time.sleep(0.005)

        in_phase(patch, phase, exhaust)
        network = job(threads=1, store=tmp_path, time_limit=1e6)
    assert_stopped_cleanly(network, resource)
    assert (network.bound is None) == (phase == "scores")
    state = status(tmp_path)
    assert state.stage.startswith(phase) and not state.finished and not state.running
    assert state.tasks_done < state.tasks
    assert job(threads=2, store=tmp_path).edges == edges


@pytest.mark.parametrize("phase", PHASES)
def test_a_failed_allocation_is_a_memory_limit(phase, monkeypatch):
    in_phase(monkeypatch, phase, lambda _: bytearray(1 << 62))
    assert_stopped_cleanly(job(threads=2), "memory")


@pytest.mark.parametrize("limit", [{"time_limit": 0.2}, {"memory_limit": "1MB"}])
def test_a_problem_out_of_reach_stops_at_its_limit(limit):
    frame = random_table(0, 64, rows=300).astype("category")
    network = learn(frame, "bdeu", required=[("v63", "v0")], **limit)
    assert not network.optimal and next(iter(limit)).split("_")[0] in network.advice
    assert reference.rescored(network.parents, frame, "bdeu", required=[("v63", "v0")]) == pytest.approx(
        network.score
    )
    assert len(network.edges) > 32


def fill_disk(patch, after):
    """Every file after so many fails to be written."""
    files, write = itertools.count(), LocalStore.set

    async def write_or_fail(*arguments):
        if next(files) >= after:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        await write(*arguments)

    patch.setattr(LocalStore, "set", write_or_fail)
    patch.setattr(LocalStore, "set_if_not_exists", write_or_fail)


@pytest.mark.parametrize("files", [1, 2, 5, 6, 19, 30, 41, 52])
def test_a_full_disk_leaves_a_store_that_resumes(files, edges, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        fill_disk(patch, files)
        assert_stopped_cleanly(job(threads=2, store=tmp_path), "disk")
    assert job(threads=1, store=tmp_path).edges == edges


def test_a_disk_that_is_full_from_the_start_is_named(tmp_path, monkeypatch):
    fill_disk(monkeypatch, 0)
    with pytest.raises(ValueError, match="No space"):
        job(threads=1, store=tmp_path)


def test_by_default_no_port_opens_and_what_spills_to_disk_is_removed(edges, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("a port was opened"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was made"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(run, "_STORE_MEMORY", 2000)
    in_phase(monkeypatch, "orders", lambda _: seen.extend(tmp_path.iterdir()))
    assert job().edges == edges
    assert seen and not list(tmp_path.iterdir())
