"""Every notebook runs from top to bottom, and is saved without what a run leaves in it."""

import os
import re
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
CELL_SECONDS = 900  # against a hang; the first cell may have to compile

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def execute(notebook, folder):
    """Run a notebook on this Python, whatever kernels the user has installed, and return its outputs."""
    specs = KernelSpecManager(kernel_dirs=[])
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs, ip="127.0.0.1")
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "IPYTHONDIR": str(folder / ".ipython"),
    }
    environment.pop("MPLBACKEND", None)  # the kernel chooses its own
    client = NotebookClient(notebook, kernel, timeout=CELL_SECONDS)
    client.execute(cwd=str(folder), env=environment, cleanup_kc=True)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def text_of(outputs):
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)


@each_notebook
def test_notebook_runs_and_draws(path, tmp_path):
    for folder in ("benchmarks", "cluster_configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, as_version=4)
    outputs = execute(notebook, tmp_path / "notebooks")

    assert any(kind.startswith("image/") for output in outputs for kind in output.get("data", {}))
    text = text_of(outputs)
    assert "Traceback" not in text
    assert text.count("Dashboard: ") == sum("paraos.cluster(" in cell.source for cell in notebook.cells)
    # A shell line that fails does not stop a notebook.
    for cell in notebook.cells:
        if cell.cell_type == "code" and "--dry-run" in cell.source:
            assert text_of(cell.outputs).startswith("#!")


@each_notebook
def test_notebook_is_saved_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_the_dashboard_of_ones_own_client_is_shown_once(tmp_path):
    source = """
from distributed import Client, LocalCluster
from paraos_dask import example, learn

ports = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0")
with LocalCluster(n_workers=1, protocol="tcp://", processes=False, **ports) as own, Client(own) as client:
    learn(example().iloc[:, :4], client=client)
    learn(example().iloc[:, :4])
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    assert text_of(execute(notebook, tmp_path)).count("Dashboard: http://127.0.0.1:") == 1


def test_the_progress_bar_moves_estimates_and_is_wiped(tmp_path):
    source = """
import time
from paraos_dask.engine.progress import Progress

progress = Progress(True)
for stage in ("First", "Second"):
    progress.begin(stage, 4)
    progress.done = 1
    time.sleep(0.6)  # past the delay before any bar
    progress.draw()
progress.close()
"""
    text = text_of(execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), tmp_path))
    assert re.findall(r"(\w+): +25%.*? so far, [\d:]+ left", text) == ["First", "Second"]
    assert re.search(r"left *\r {40,}\r[\r ]*$", text)
