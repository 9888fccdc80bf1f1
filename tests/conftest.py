from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of benchmark tables, which sits beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the benchmark tables are not in ../shared/data")
    return SHARED_DATA
