import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from paraos_dask.cli import main


@pytest.fixture
def paraos(tmp_path, monkeypatch):
    """Runs the command in a folder that holds chain.csv, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    flips = random.random((200, 4)) < [0.5, 0.1, 0.1, 0.5]
    values = np.where(np.logical_xor.accumulate(flips, axis=1), "yes", "no")
    pd.DataFrame(values, columns=["A", "B", "=C", "D"]).to_csv("chain.csv", index=False)

    def run(line, status=0):
        result = CliRunner().invoke(main, line, prog_name="paraos", catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
