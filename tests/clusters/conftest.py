import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from .support import queued


def absent(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Jobs leave their logs in the working directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def slurm():
    """The SLURM of .ci/slurm. A site's own is never used."""
    conf = Path(os.environ.get("SLURM_CONF", ""))
    if not (shutil.which("sbatch") and conf.is_file() and "ClusterName=paraos\n" in conf.read_text()):
        absent("the test SLURM is not running: see .ci/slurm")
    yield
    if left := queued():
        subprocess.run(["scancel", *left], check=False)


@pytest.fixture
def mpiexec():
    """The start of a command that launches ranks without opening a port."""
    launcher = shutil.which("mpiexec.gforker", path=Path(sys.executable).parent)
    if not (launcher and importlib.util.find_spec("dask_mpi") and importlib.util.find_spec("mpi4py")):
        absent("MPI is not installed: pip install dask-mpi mpi4py mpich")
    return ["env", "UCX_TLS=self,sm", "FI_PROVIDER=shm", launcher, "-n"]


@pytest.fixture
def cluster_file(tmp_path):
    """Writes a cluster file whose scheduler and workers stay on loopback."""

    def write(kind="slurm", jobs=2, **settings):
        section = {"cores": 1, "memory": "1GB", "interface": "lo", "walltime": "00:10:00"} | settings
        path = tmp_path / "cluster.yaml"
        path.write_text(yaml.safe_dump({"version": 1, "jobs": jobs, "jobqueue": {kind: section}}))
        return path

    return write
