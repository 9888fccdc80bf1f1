import os
import re
import signal
import subprocess
import sys
import urllib.request

import dask
import pytest
from distributed import Client, Security

from paraos_dask.engine.clusters import cluster, remote_cluster
from paraos_dask.engine.clusters.credentials import tls_config

from .support import is_alive, listening_hosts


@pytest.fixture(scope="module")
def client():
    with cluster(2, quiet=True) as client:
        yield client


def test_everything_listens_on_loopback(client):
    assert listening_hosts([os.getpid(), *client.run(os.getpid).values()]) == {"127.0.0.1"}


def test_workers_have_one_thread_and_no_memory_manager(client):
    def settings(dask_worker):
        manager = dask_worker.memory_manager
        return dask_worker.state.nthreads, manager.memory_pause_fraction, os.environ["NUMBA_NUM_THREADS"]

    assert list(client.run(settings).values()) == [(1, False, "1")] * 2
    assert not any(n.memory_manager.memory_terminate_fraction for n in client.cluster.workers.values())


def test_workers_leave_ctrl_c_to_the_driver(client):
    pids = client.run(os.getpid)
    for pid in pids.values():
        os.kill(pid, signal.SIGINT)
    assert set(client.run(lambda: signal.getsignal(signal.SIGINT)).values()) == {signal.SIG_IGN}
    assert client.run(os.getpid) == pids


@pytest.mark.parametrize("credentials", ["none", "another cluster's"])
def test_a_client_without_the_credentials_is_refused(client, credentials):
    address = client.scheduler.address
    if credentials == "none":
        address, security = address.replace("tls://", "tcp://"), Security()
    else:
        security = Security.temporary()
    with pytest.raises(OSError):
        Client(address, security=security, timeout=1, set_as_default=False)
    assert client.submit(sum, [1, 2]).result() == 3


def test_joining_takes_tls_from_dask_configuration_and_leaves_the_cluster_running(client):
    address = client.scheduler.address
    with pytest.raises(ValueError, match="no credentials.*distributed.comm.tls"), remote_cluster(address):
        pass
    with dask.config.set(tls_config(client.security)), remote_cluster(address) as guest:
        assert guest.submit(sum, [3, 4]).result() == 7
    assert len(client.nthreads()) == 2


def test_an_error_ends_the_workers_and_leaves_no_settings(tmp_path, capsys):
    (tmp_path / "local.yaml").write_text("workers: 1")
    before = os.environ.get("NUMBA_NUM_THREADS"), dask.config.get("distributed.worker.memory.pause")
    with pytest.raises(ZeroDivisionError), cluster(tmp_path / "local.yaml") as client:
        [pid] = client.run(os.getpid).values()
        link = re.search(r"Dashboard: (http://127.0.0.1:\d+/status)", capsys.readouterr().err)[1]
        assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link).status == 200
        raise ZeroDivisionError
    assert not is_alive(pid)
    assert (os.environ.get("NUMBA_NUM_THREADS"), dask.config.get("distributed.worker.memory.pause")) == before


@pytest.mark.parametrize("workers", [0, -1, 1.5, True, None, 10**6])
def test_impossible_numbers_of_workers_are_refused(workers):
    with pytest.raises(ValueError, match="workers"), cluster(workers):
        pass


def test_importing_the_clusters_leaves_ctrl_c_alone():
    script = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
import paraos_dask.engine.clusters
print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
