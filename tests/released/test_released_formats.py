"""Files written by a released version. They are never regenerated: later versions must open them."""

import shutil
from pathlib import Path

import pytest

from paraos_dask import example, learn, load

HERE = Path(__file__).parent


def job(**options):
    return learn(example(), columns=list(example())[:9], max_parents=3, progress=False, **options)


def test_a_store_of_version_1_resumes_in_mid_sweep(tmp_path):
    shutil.unpack_archive(HERE / "store-1.zip", tmp_path)
    resumed = job(store=tmp_path)
    assert resumed.optimal
    assert resumed.edges == job().edges
    assert [(level.phase, level.level) for level in resumed.level_reports][0] == ("orders", 2)


def test_a_network_of_version_1_loads_whole():
    saved, fresh = load(HERE / "network-1.json"), job()
    assert saved.parents == fresh.parents
    assert saved.strengths == pytest.approx(fresh.strengths)
    assert saved.score == pytest.approx(fresh.score)
    assert saved.settings["max_parents"] == 3
    assert set(saved.parameters) == set(fresh.variables)
