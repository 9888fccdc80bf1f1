import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zarr

from paraos_dask import learn, status
from paraos_dask.engine.store import Damaged, Store
from paraos_dask.engine.tasks import Call

from .support import KNOWLEDGE, TABLE, before_writes, contents, force_rounds, in_phase, job

pytestmark = pytest.mark.usefixtures("rounds")

SECTIONS = {"zeros": np.zeros(9, np.int64), "none": np.empty((3, 0)), "odd": np.arange(13, dtype=np.uint8)}
# For each kind of object, a moment at which the store holds one: just before this other is written.
KINDS = {
    "setup": "F1",
    "S1.plan": "F1",
    "S1.0": "F1",
    "F0": "F1",
    "C0.efforts": "C0.round1.0",
    "C0.start": "C0.round0.0",
    "C0.round0.0": "C0.round1.0",
    "C0.round1.0": "C0.M2.1",
    "C0.layout": "C0.M2.1",
    "C0.guide": "C0.M2.1",
    "C0.plan1": "C0.M2.1",
    "C0.Q1.0": "C0.M2.1",
    "C0.M0.0": "C0.M2.1",
    "C0.order": "end",
}


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) * 9 // 10] ^= 1
    path.write_bytes(data)


HARMS = [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-3]), flip]


@pytest.fixture(scope="module")
def moments(tmp_path_factory):
    """Copies of the store as a kill would leave it, by the name of the object that was to come next."""
    root, copies = tmp_path_factory.mktemp("moments"), {}

    def copy(_, name):
        copies[name] = shutil.copytree(root / "store", root / name)

    with pytest.MonkeyPatch.context() as patch:
        force_rounds(patch)
        before_writes(patch, copy)
        job(threads=1, store=root / "store")
    return copies | {"end": root / "store"}


def test_only_a_store_in_memory_holds_arrays_as_they_are_and_only_while_they_fit(tmp_path):
    sections, store = {"a": np.arange(100)}, Store(None, 1000)
    assert not Store(tmp_path).hold("first", sections)
    assert [store.hold(key, sections) for key in ("first", "second")] == [800, 0]
    np.testing.assert_equal(store.read("first"), sections)
    assert not store.exists("second")
    store.drop("first")
    assert not store.exists("first")
    assert store.hold("second", sections)


def test_objects_are_plain_zarr_arrays_and_read_back_in_part(tmp_path, monkeypatch):
    for store, small in ((Store(None, 1000), 1000), (Store(None, 1000), 0), (Store(tmp_path), 1000)):
        monkeypatch.setattr("paraos_dask.engine.store._SMALL_BYTES", small)
        store.write("a", SECTIONS, chunk_words=4)
        for names in (None, ["odd"], ["none"], ["odd", "zeros"]):
            np.testing.assert_equal(
                store.read("a", names), {name: SECTIONS[name] for name in names or SECTIONS}
            )
        with pytest.raises(Damaged):
            store.read("b")
    array = zarr.open_array(tmp_path / "a")
    dtype, shape, offset, _ = array.attrs["sections"]["odd"]
    assert np.ndarray(shape, dtype, array[:], 8 * offset).tolist() == list(range(13))


def test_no_flipped_bit_is_read_as_data(tmp_path):
    store, caught = Store(tmp_path), 0
    store.write("a", SECTIONS, chunk_words=4)
    for path in sorted((tmp_path / "a").iterdir()):
        sound = path.read_bytes()
        for place in (i for i, byte in enumerate(sound) if byte not in b" \n"):
            path.write_bytes(sound[:place] + bytes([sound[place] ^ 1 << place % 3]) + sound[place + 1 :])
            try:
                np.testing.assert_equal(store.read("a"), SECTIONS)
            except Damaged:
                caught += 1
        path.write_bytes(sound)
    assert caught > 300


def test_an_object_is_written_over_whatever_was_there(tmp_path):
    store = Store(tmp_path)
    store.write("a", {"other": np.arange(50)}, chunk_words=7)
    store.write("a", SECTIONS, chunk_words=4)
    np.testing.assert_equal(store.read("a"), SECTIONS)


def test_resuming_repeats_no_stored_task(moments, edges, tmp_path, monkeypatch):
    written = []
    before_writes(monkeypatch, lambda _, name: written.append(name))
    for number in range(len(moments) - 1, -1, -3):
        name, earlier = list(moments)[number], list(moments)[:number]
        written.clear()
        assert job(threads=3, store=shutil.copytree(moments[name], tmp_path / name)).edges == edges
        running = name.replace(".M", ".Q")
        assert set(written) & set(earlier) <= {running}
        assert status(tmp_path / name).finished


@pytest.mark.parametrize("kind", KINDS)
def test_damage_never_changes_the_answer(kind, moments, edges, tmp_path):
    for number, harm in enumerate(HARMS):
        for file in ("zarr.json", "c.0"):
            store = shutil.copytree(moments[KINDS[kind]], tmp_path / f"{number}{file}")
            harm(next(store.glob(f"{kind}-*/{file}")))
            assert job(threads=1, store=store).edges == edges


def test_a_store_that_keeps_losing_a_block_names_it(tmp_path, monkeypatch):
    in_phase(monkeypatch, "orders", lambda _: [path.unlink() for path in tmp_path.glob("C0.M1*/c.0")])
    with pytest.raises(ValueError, match=r"C0\.M1.* damaged"):
        job(threads=1, store=tmp_path)


def test_every_task_may_run_twice_at_once(edges, tmp_path, monkeypatch):
    call = Call.__call__
    with ThreadPoolExecutor(4) as pool:
        monkeypatch.setattr(
            Call, "__call__", lambda task, site: list(pool.map(call, [task] * 2, [site] * 2))[0]
        )
        assert job(threads=2, store=tmp_path).edges == edges


def test_a_store_holds_numbers_and_json_alone(moments):
    for store in moments.values():
        assert json.loads((store / "zarr.json").read_text())["attributes"]["version"] == 1
        for path in store.glob("*/*"):
            assert re.fullmatch(r"zarr\.json|c\.\d+", path.name)
        for path in store.glob("*/zarr.json"):
            sections = json.loads(path.read_text())["attributes"]["sections"]
            assert {np.dtype(section[0]).kind for section in sections.values()} <= set("iufb")


def test_only_two_levels_of_q_are_kept_and_none_at_the_end(moments):
    for store in moments.values():
        assert len({path.name.split(".")[1] for path in store.glob("C0.Q*")}) <= 2
    assert [path.name.split("-")[0] for path in moments["end"].glob("C0*")] == ["C0.order"]


@pytest.mark.parametrize("file", ["thesis.txt", "zarr.json"])
def test_a_foreign_folder_is_refused_untouched(file, tmp_path):
    (tmp_path / file).write_text('{"zarr_format": 3, "node_type": "group"}')
    before = contents(tmp_path)
    for call in (job, status):
        with pytest.raises(ValueError, match="not a paraos-dask store"):
            call(store=tmp_path)
    with pytest.raises(ValueError, match="Cannot use"):
        job(store=tmp_path / file)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "change",
    [
        {"data": TABLE.assign(v2=TABLE["v2"].to_numpy()[::-1])},
        {"score": "bic"},
        {"ess": 2},
        {"max_parents": 3},
        {"required": []},
        {"forbidden": []},
        {"edge_prior": -1},
        {"interventions": {"v1": [0]}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_store_of_another_problem_is_refused_untouched(change, moments):
    before = contents(moments["F1"])
    with pytest.raises(ValueError, match="other data or settings"):
        learn(**{"data": TABLE, "score": "bdeu", **KNOWLEDGE, **change}, store=moments["F1"])
    assert contents(moments["F1"]) == before


def test_a_later_format_is_refused(moments, tmp_path):
    store = shutil.copytree(moments["end"], tmp_path / "store")
    zarr.open_group(store).attrs["version"] = 2
    with pytest.raises(ValueError, match="format version 2"):
        job(store=store)


def test_a_store_in_use_is_refused_untouched_and_shows_its_progress(edges, tmp_path, monkeypatch):
    states = []

    def intrude(_):
        states.append(status(tmp_path))
        if len(states) == 1:
            before = contents(tmp_path)
            with pytest.raises(ValueError, match="in use"):
                job(store=tmp_path)
            assert contents(tmp_path) == before

    in_phase(monkeypatch, "orders", intrude)
    assert job(threads=1, store=tmp_path).edges == edges
    assert [state.tasks_done for state in states] == list(range(states[0].tasks))
    assert all(str(state).startswith("Running. orders, level 2") for state in states)
    assert str(status(tmp_path)).startswith("Finished")
