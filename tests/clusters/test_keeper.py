"""The keeper's decisions, against stand-ins for qsub, qstat and qdel and a clock that the test turns."""

import os
from pathlib import Path

import pytest

from paraos_dask.engine.clusters.description import read_description
from paraos_dask.engine.clusters.keeper import ATTEMPTS, SILENT_SECONDS, Keeper
from paraos_dask.engine.clusters.queues import QUEUES

COMMANDS = {
    "qsub": """[ -e full ] && { echo "too many jobs" >&2; exit 1; }
        echo x >> submitted; id=$(($(wc -l < submitted))); touch queue/$id; echo $id.server""",
    "qstat": """[ -e down ] && exit 1
        [ -e listing ] && exec cat listing
        for id in $(ls queue); do echo "$id.server me workq paraos -- 1 1 1gb 00:10 Q --"; done""",
    "qdel": """[ -e down ] && exit 1
        for id; do rm queue/$id; done""",
}


@pytest.fixture
def keeper(tmp_path, monkeypatch, cluster_file):
    Path("queue").mkdir()
    for name, body in COMMANDS.items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    batch = read_description(cluster_file("pbs"))
    return Keeper(batch, lambda name: batch.job("tls://127.0.0.1:1", name, tmp_path), quiet=False)


def turn(keeper, seconds, workers=()):
    for now in seconds:
        keeper.step(workers, now)
    return sorted(path.name for path in Path("queue").iterdir())


def test_queued_jobs_are_waited_for_and_the_wait_is_explained_once(keeper, capsys):
    assert turn(keeper, range(0, 10_000, 1000)) == ["1", "2"]
    assert capsys.readouterr().err == "Waiting for PBS jobs to start a worker: 2 Q.\n"
    keeper.cancel_all()
    assert turn(keeper, []) == []


def test_a_job_of_several_workers_is_replaced_when_it_leaves_the_queue(keeper):
    turn(keeper, range(5), ["paraos-0-0", "paraos-0-1", "paraos-1-0"])
    assert turn(keeper, range(5, 10), ["paraos-1-0"]) == ["1", "2"]  # its workers may be restarting
    Path("queue/1").unlink()
    assert turn(keeper, range(10, 20), ["paraos-1-0"]) == ["2", "3"]


def test_a_job_whose_workers_stay_away_is_cancelled_and_replaced(keeper):
    turn(keeper, range(5), ["paraos-0", "paraos-1"])
    assert turn(keeper, [SILENT_SECONDS + s for s in range(5, 10)], ["paraos-0"]) == ["1", "3"]


def test_a_queue_that_does_not_answer_loses_no_job(keeper, capsys):
    Path("down").touch()
    assert turn(keeper, range(0, 1000, 100)) == ["1", "2"]
    keeper.cancel_all()
    assert "Cancel them with: qdel 1 2" in capsys.readouterr().err


def test_a_later_refusal_is_tried_again(keeper, capsys):
    turn(keeper, [0])
    Path("full").touch()
    assert turn(keeper, range(1, 10)) == ["1"]
    assert capsys.readouterr().err.count("too many jobs") == 1
    Path("full").unlink()
    assert turn(keeper, [100]) == ["1", "2"]


def test_a_broken_script_is_not_submitted_for_ever(keeper):
    with pytest.raises(ValueError, match="ended before a worker connected.*paraos-logs"):
        for now in range(100):
            for job in turn(keeper, [now]):
                Path("queue", job).unlink()
    assert len(Path("submitted").read_text().split()) < (ATTEMPTS + 1) * 2


def test_grid_engines_listing_is_understood(keeper):
    Path("listing").write_text(
        "job-ID  prior   name   user  state submit/start at      queue     slots ja-task-ID\n"
        "---------------------------------------------------------------------------------\n"
        "     41 0.55500 paraos me    r     01/02/2027 10:00:00  all.q@n1  8\n"
        "     42 0.00000 paraos me    qw    01/02/2027 10:00:01            8\n"
    )
    assert QUEUES["sge"].states() == {"41": "r", "42": "qw"}
