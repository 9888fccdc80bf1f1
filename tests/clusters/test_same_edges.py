"""Every kind of cluster gives the local run's edges, also when it loses workers."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import dask
import pytest
from click.testing import CliRunner
from distributed import SchedulerPlugin

from paraos_dask import learn, load, simulate
from paraos_dask.cli import main
from paraos_dask.engine.clusters import cluster
from paraos_dask.engine.clusters.credentials import tls_config

from .support import PATIENCE, queued, until

OPTIONS = {"score": "bdeu", "block_bits": 5, "sigma": 1, "progress": False}
COMMAND = [sys.executable, "-m", "paraos_dask", "learn", "--score", "bdeu", "--block-bits", "5", "--json"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    simulate(10, 100, seed=5).discrete.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def edges(table):
    return learn(table, score="bdeu", progress=False).edges


def run(*command, status=0):
    result = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def printed_edges(result):
    return [tuple(edge) for edge in json.loads(result.stdout)["edges"]]


def strike_mid_run(client, command):
    """Run a command once, when a few of the search's tasks have finished and others have not."""

    class Strike(SchedulerPlugin):
        name = "strike"
        finished, struck = 0, False

        def start(self, scheduler):
            self.scheduler = scheduler

        def transition(self, key, start, finish, *args, **kwargs):
            self.finished += finish == "memory"
            busy = any(worker.processing for worker in self.scheduler.workers.values())
            if self.finished >= 5 and busy and not self.struck:
                self.struck = True
                subprocess.run(command, check=True)

    client.register_plugin(Strike())
    return client.cluster.scheduler.plugins["strike"]


def test_local_workers(table, edges):
    assert printed_edges(run(*COMMAND, table, "--workers", "2")) == edges


def test_a_running_scheduler(table, edges):
    with cluster(1) as client, dask.config.set(tls_config(client.security)):
        line = ["learn", str(table), "--score", "bdeu", "--json", "--scheduler", client.scheduler.address]
        assert printed_edges(CliRunner().invoke(main, line, catch_exceptions=False)) == edges
        assert client.run(lambda dask_worker: dask_worker.state.executed_count > 0).popitem()[1]


def test_a_killed_worker(table, edges):
    with cluster(2) as client:
        pid = min(client.run(os.getpid).values())
        strike = strike_mid_run(client, ["bash", "-c", f"kill -KILL {pid}"])
        assert learn(table, client=client, **OPTIONS).edges == edges
        assert strike.struck


@pytest.mark.usefixtures("slurm")
def test_slurm(table, edges, cluster_file):
    assert printed_edges(run(*COMMAND, table, "--cluster", cluster_file(), "--store", "store")) == edges
    assert not queued()


@pytest.mark.usefixtures("slurm")
def test_the_only_slurm_job_is_cancelled_mid_run(table, edges, cluster_file):
    with cluster(cluster_file(jobs=1, cores=2, processes=2)) as client:
        [first] = until(queued)
        strike = strike_mid_run(client, ["scancel", "--full", "--signal=KILL", first])
        assert learn(table, client=client, store="store", **OPTIONS).edges == edges
        assert strike.struck
        assert first not in until(queued)


@pytest.mark.usefixtures("slurm")
def test_the_driver_as_a_slurm_job(table, edges, cluster_file, monkeypatch):
    script = Path(__file__).resolve().parents[2] / "cluster_configs" / "driver.sbatch"
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    flags = ["--score", "bdeu", "--cluster", cluster_file(jobs=1), "--store", "store", "-o", "network.json"]
    run("sbatch", "--wait", script, table, *flags)
    assert load("network.json").edges == edges
    assert not queued()


def test_mpi(table, edges, mpiexec):
    result = run(*mpiexec, "4", *COMMAND, table, "--mpi", "--interface", "lo", "--store", "store")
    assert printed_edges(result) == edges
    assert "ssh -N -L" in result.stderr


def test_mpi_ranks_use_tls_and_keep_their_web_servers_on_loopback(mpiexec):
    script = """
        from distributed import Client, Security
        from paraos_dask.engine.clusters import mpi_cluster

        with mpi_cluster("lo") as client:
            print(client.scheduler.address.split(":")[0])
            print(client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.http_server.address))
            print(*client.run(lambda dask_worker: dask_worker.http_server.address).values())
            try:
                Client(client.scheduler.address, security=Security.temporary(), timeout=1)
            except OSError:
                print("refused")
    """
    result = run(*mpiexec, "3", sys.executable, "-c", textwrap.dedent(script))
    assert result.stdout.split() == ["tls", "127.0.0.1", "127.0.0.1", "refused"]


@pytest.mark.parametrize(
    ("ranks", "interface", "message"),
    [("3", "lo", "absent.csv"), ("3", "nothing0", "nothing0"), ("1", "lo", "at least 3 ranks")],
)
def test_bad_input_ends_every_mpi_rank_with_one_message(mpiexec, ranks, interface, message):
    result = run(*mpiexec, ranks, *COMMAND, "absent.csv", "--mpi", "--interface", interface, status=2)
    assert result.stderr.count("Error:") == 1
    assert message in result.stderr
