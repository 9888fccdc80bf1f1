import pytest

from . import support


@pytest.fixture
def rounds(monkeypatch):
    support.force_rounds(monkeypatch)


@pytest.fixture(scope="session")
def edges():
    """The answer to `support.job`."""
    network = support.job(threads=1, block_bits=None, sigma=None)
    assert network.score == pytest.approx(support.optimum(), abs=1e-8)
    return network.edges
