import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def script():
    """Load a file of benchmarks/, which is not a package."""
    folder = Path(__file__).resolve().parents[2] / "benchmarks"
    return lambda name: SimpleNamespace(**runpy.run_path(str(folder / f"{name}.py")))
