import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from paraos_dask.search.forest import plant
from paraos_dask.search.rounds import Effort, Findings, advance, backtrack
from paraos_dask.search.semiring import NONE
from paraos_dask.search.thin import Guide, root_state, solve_thin

from .. import reference
from .problems import GO, as_candidates, gain_of, random_bounds, random_families, widened

UNLIMITED = 1 << 62


def thin_sweep(candidates, bounds, target, room=UNLIMITED, beam=UNLIMITED, stop=GO):
    return solve_thin(Guide(plant(candidates), bounds, target), root_state(), -1, room, beam, stop)


@pytest.mark.parametrize("count", [1, 3, 8, 60])
def test_bounds_and_commuting_orders_keep_an_optimal_order(count):
    """With few candidates most orders commute."""
    for seed in range(30):
        families = random_families(seed, 8, count)
        optimum, (wide, names) = reference.plain_dp(families), widened(families, seed)
        for candidates, own in ((as_candidates(families), None), (wide, names)):
            bounds = random_bounds(candidates, seed, size=4, names=own)
            for target in (0, optimum - 1, optimum):
                swept = thin_sweep(candidates, bounds, max(target, 0))
                assert swept.dropped == NONE
                assert swept.states.values[-1] == gain_of(candidates, backtrack(swept.states)) == optimum
            beyond = thin_sweep(candidates, bounds, optimum + 1).states.subsets
            assert np.bitwise_count(beyond.view(np.uint64)).max() < candidates.variables


def test_of_orders_that_commute_one_is_followed():
    pairs = [{0: 0, 1 << (v ^ 1): 5 + v} for v in range(64)]
    candidates = as_candidates(pairs)
    states = thin_sweep(candidates, random_bounds(candidates, 0, names=range(8)), 0, room=1000).states
    assert states.values[-1] == sum(5 + v for v in range(1, 64, 2))
    assert len(states.subsets) == 1 + 3 * 32


@pytest.mark.parametrize("beam", [1, 2, 10])
def test_a_beam_owns_up_to_what_it_drops(beam):
    for seed in range(20):
        families = random_families(seed, 8)
        candidates, optimum = as_candidates(families), reference.plain_dp(families)
        swept = thin_sweep(candidates, random_bounds(candidates, seed), 0, beam=beam)
        found = gain_of(candidates, backtrack(swept.states))
        assert swept.states.values[-1] == found <= optimum <= max(found, swept.dropped)


def test_a_sweep_without_room_or_told_to_stop_gives_nothing():
    candidates = as_candidates(random_families(2, 8))
    bounds = random_bounds(candidates, 0)
    assert thin_sweep(candidates, bounds, 0, room=5) is None
    assert thin_sweep(candidates, bounds, 0, stop=np.ones(1, np.int64)) is None


@pytest.mark.parametrize("lp_seconds", [0.0, 1.0])
@pytest.mark.parametrize("wide", [False, True])
def test_rounds_bracket_the_optimum_and_close_on_it(lp_seconds, wide):
    for seed in range(12):
        families = random_families(seed, 9)
        candidates = widened(families, seed)[0] if wide else as_candidates(families)
        optimum, found = reference.plain_dp(families), Findings.at_first(candidates)
        for table_bits, estimates, beam in ((1, 1, 1), (3, 2, 2), (4, 2, 1 << 12)):
            found = advance(found, Effort(table_bits, estimates, beam, lp_seconds), GO)
            assert found.gain <= gain_of(candidates, found.order) <= optimum <= found.ceiling
        assert found.proven and found.gain == optimum


@pytest.mark.parametrize("seed", range(6))
def test_a_round_with_merged_groups_proves_the_optimum(seed, monkeypatch):
    monkeypatch.setattr("paraos_dask.search.rounds._MERGING_BITS", 4)
    monkeypatch.setattr("paraos_dask.search.rounds._GLANCE", Effort(3, 1, 8))
    families = random_families(seed, 9)
    found = advance(Findings.at_first(widened(families, seed)[0]), Effort(4, 2, 1 << 12, 1.0), GO)
    assert found.proven and found.gain == reference.plain_dp(families)


def test_a_round_that_is_stopped_changes_nothing():
    candidates = widened(random_families(2, 9), 0)[0]
    known = advance(Findings.at_first(candidates), Effort(1, 1, 1), GO)
    assert advance(known, Effort(3, 1, 1, 1.0), np.ones(1, np.int64)) is known


@pytest.mark.parametrize("seed", range(4))
def test_threads_and_batches_change_nothing_that_a_round_finds(seed, monkeypatch):
    start = Findings.at_first(as_candidates(random_families(seed, 10, 200)))
    alone = advance(start, Effort(3, 2, 8), GO)
    monkeypatch.setattr("paraos_dask.search.thin._BATCH", 3)
    monkeypatch.setattr("paraos_dask.search.thin._SHARE_SECONDS", 1e-9)
    monkeypatch.setattr("paraos_dask.search.candidates._MANY", 0)
    np.testing.assert_equal(advance(start, Effort(3, 2, 8), GO, threads=3), alone)


def test_a_round_that_outlasts_its_worth_leaves_the_sweep_no_bounds(monkeypatch):
    families = random_families(0, 10, 200)
    monkeypatch.setattr("paraos_dask.search.rounds._LP_CANDIDATES", 0)
    monkeypatch.setattr(
        "paraos_dask.search.rounds.time", SimpleNamespace(perf_counter=itertools.count(0, 60).__next__)
    )
    found = advance(Findings.at_first(as_candidates(families)), Effort(1, 1, 1), GO)
    assert found.bounds is None
    assert (
        found.gain == gain_of(found.candidates, found.order) <= reference.plain_dp(families) <= found.ceiling
    )
