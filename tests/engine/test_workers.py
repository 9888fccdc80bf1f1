"""The same graphs on two worker processes."""

import sys

import pytest
from distributed import Client, LocalCluster

from paraos_dask import learn
from paraos_dask.engine import workers
from paraos_dask.engine.run import Run

from .. import reference
from .support import job, random_table

pytestmark = pytest.mark.usefixtures("rounds")


@pytest.fixture(scope="module")
def client():
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def before_level(patch, phase, level, action):
    """Once, just before that graph runs."""
    run_level, pending = Run.level, [action]

    def hooked(run, *arguments):
        if arguments[:2] == (phase, level) and pending:
            pending.pop()(run)
        return run_level(run, *arguments)

    patch.setattr(Run, "level", hooked)
    return pending


@pytest.mark.parametrize(("score", "bits", "sigma"), [("bdeu", 0, 2), ("bic", 4, 0), ("bge", None, None)])
def test_workers_give_the_edges_of_threads(client, score, bits, sigma):
    frame = random_table(3, 6, continuous=score != "bdeu")
    network = learn(frame, score, client=client, block_bits=bits, sigma=sigma)
    assert network.score == pytest.approx(reference.plain_dp(reference.scored_families(frame, score)))
    assert network.edges == learn(frame, score, threads=1).edges


def test_a_block_lost_under_the_workers_is_computed_again(client, edges, tmp_path, monkeypatch):
    pending = before_level(monkeypatch, "orders", 2, lambda _: next(tmp_path.glob("C0.Q1*/c.0")).unlink())
    assert job(client=client, store=tmp_path).edges == edges
    assert not pending


def test_a_run_stopped_on_workers_resumes_on_threads(client, edges, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        before_level(patch, "orders", 2, lambda run: run.site.stop.fill(1))
        assert not job(client=client, store=tmp_path).optimal
    network = job(threads=2, store=tmp_path)
    assert network.edges == edges and set(network.report["phase"]) == {"orders"}
    assert not any(client.run(lambda: len(sys.modules["paraos_dask.engine.workers"]._sites)).values())


def test_a_worker_of_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "0.0.0.1")
    with pytest.raises(ValueError, match="one version everywhere"):
        job(client=client)


def test_a_worker_that_cannot_see_the_store_is_refused(client, tmp_path, monkeypatch):
    """When the workers look, the path leads nowhere."""
    run = client.run

    def elsewhere(*arguments, **options):
        (tmp_path / "store").rename(tmp_path / "private")
        return run(*arguments, **options)

    monkeypatch.setattr(client, "run", elsewhere)
    with pytest.raises(ValueError, match="shared file system"):
        job(client=client, store=tmp_path / "store")
