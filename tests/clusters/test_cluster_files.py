import shlex
import subprocess
from pathlib import Path

import dask
import pytest

from paraos_dask.engine.clusters import cluster, job_script
from paraos_dask.engine.clusters.description import read_description

CONFIGS = Path(__file__).resolve().parents[2] / "cluster_configs"

HEADERS = {
    "slurm": ["#SBATCH --cpus-per-task=8", "#SBATCH --mem=15G", "#SBATCH -t 04:00:00"],
    "pbs": ["#PBS -l select=1:ncpus=8:mem=15GB", "#PBS -l walltime=04:00:00", "#PBS -N paraos"],
    "sge": ["#$ -pe smp 8", "#$ -l mem_free=2G", "#$ -l h_rt=04:00:00", "#$ -cwd"],
}


def flag(script, name):
    words = shlex.split(script.strip().splitlines()[-1])
    return words[words.index(name) + 1]


@pytest.mark.parametrize("kind", HEADERS)
def test_shipped_files_give_safe_job_scripts(kind, tmp_path):
    script = job_script(CONFIGS / f"{kind}.yaml")
    lines = script.splitlines()
    assert set(HEADERS[kind]) <= set(lines)
    assert {"export OMP_NUM_THREADS=1", "export DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False"} <= set(lines)
    assert flag(script, "--protocol") == "tls"
    assert flag(script, "--dashboard-address") == "127.0.0.1:0"
    assert int(flag(script, "--nthreads")) * int(flag(script, "--nworkers")) == 8
    assert subprocess.run(["bash", "-n"], input=script, text=True).returncode == 0
    assert not list(tmp_path.iterdir())


def test_the_local_file_has_no_job_script():
    assert read_description(CONFIGS / "local.yaml") == 2
    with pytest.raises(ValueError, match="no job script"):
        job_script(CONFIGS / "local.yaml")


def test_the_working_directory_stays_text(tmp_path, monkeypatch):
    folder = tmp_path / "my runs; $(date) 'x'"
    folder.mkdir()
    monkeypatch.chdir(folder)
    assert Path(flag(job_script(CONFIGS / "slurm.yaml"), "--tls-key")).parents[1] == folder


def test_the_file_adds_to_the_users_dask_jobqueue_configuration(cluster_file):
    site = {"jobqueue.slurm.job-script-prologue": ["module load site"], "jobqueue.slurm.queue": "site"}
    with dask.config.set(site):
        lines = job_script(cluster_file(queue="mine", name="study")).splitlines()
    assert {"module load site", "#SBATCH -p mine", "#SBATCH -J study"} <= set(lines)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"walltme": "1:00"}, "no setting `walltme`. Use `walltime`"),
        ({"walltime": 43200}, "in quotes"),
        ({"memory": 16}, "needs a unit"),
        ({"memory": "lots"}, "lots"),
        ({"cores": None}, "give `cores` and `memory`"),
        ({"cores": 0}, "1 or more"),
        ({"cores": 2, "processes": 4}, "must divide"),
        ({"jobs": "many"}, "`jobs` must be a whole number"),
        ({"jobs": 10**6}, "at most"),
        ({"queue": "a\nb"}, "one line"),
        ({"job-script-prologue": "module load x"}, "must be a list"),
        ({"log-directory": "my logs"}, "spaces"),
        ({"security": False}, "no setting `security`"),
        ({"scheduler-options": {"protocol": "tcp"}}, "TLS"),
        ({"kind": "cloud"}, "slurm, pbs, sge"),
        ({"kind": "sge", "cores": 4}, "-pe smp 4"),
    ],
)
def test_bad_settings_are_named(cluster_file, settings, message):
    with pytest.raises(ValueError, match=f"cluster.yaml.*{message}"):
        cluster(cluster_file(**settings))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "needs either"),
        ("jobs: [", "expected"),
        ("version: 2\nworkers: 1", "version 2"),
        ("workers: 1\njobs: 2", "no setting `jobs`"),
    ],
)
def test_bad_files_are_named(text, message):
    if text is not None:
        Path("bad.yaml").write_text(text)
    with pytest.raises(ValueError, match=f"(?s)bad.yaml.*{message}"):
        cluster("bad.yaml")


def test_a_machine_without_the_queue_is_told_so(cluster_file, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="no qsub here"), cluster(cluster_file("pbs")):
        pass
