"""The rules of the engine that the scaling simulation relies on."""

import time

import numpy as np

from paraos_dask import cluster, simulate
from paraos_dask.engine.run import start_run
from paraos_dask.engine.s_phase import divide, tapered
from paraos_dask.engine.tasks import Task
from paraos_dask.options import request
from paraos_dask.scores.families import LocalScores


def test_a_long_level_ends_in_short_tasks_and_loses_no_shard():
    blocks, seconds = np.full(30, 5000), np.linspace(0, 600, 30)
    tasks, children, shard, shards = tapered(blocks, seconds, 3.0, 256).T
    loads = np.bincount(tasks, seconds[children] / shards)
    assert loads[-256:].max() < loads[:256].min() / 2
    for child in range(1, 30):
        assert sorted(shard[children == child]) == list(range(shards[children == child][0]))


def test_a_short_level_is_not_tapered():
    blocks, seconds = np.full(30, 50), np.linspace(0.001, 0.1, 30)
    assert np.array_equal(tapered(blocks, seconds, 0.05, 2), divide(blocks, seconds, 0.05))


def test_a_worker_takes_tasks_as_listed_and_what_is_dropped_is_gone_at_the_end(tmp_path):
    def stamp(space, key):
        space.write(key, {"nothing": np.zeros(1)})
        return time.monotonic_ns()

    with cluster(1, quiet=True) as client:
        problem, running, _ = request(simulate(3).data, {"client": client, "store": tmp_path})
        with start_run(LocalScores(problem), running, "learn") as run:
            receipts = run.level("scores", 0, [Task(run.key(f"S0.{i}"), stamp, ()) for i in range(40)])
            assert len(list(tmp_path.glob("S0.*"))) == 40
            run.drop(r"S0\.\d+")
    stamps = [receipt.summary for receipt in receipts]
    assert stamps == sorted(stamps)
    assert not list(tmp_path.glob("S0.*"))
