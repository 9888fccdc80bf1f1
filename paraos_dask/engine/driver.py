"""Para-OS from end to end (Algorithm 2), and the best that can be said when a limit cuts it short."""

import math
from collections.abc import Sequence

import numpy as np

from ..data.problem import Problem
from ..lattice.subsets import members, sizes
from ..scores.families import NO_SETS, TIE_BREAKS, LocalScores, candidates_of
from ..scores.walk import Sets
from ..search.candidates import Candidates
from ..search.forest import plant, undominated
from ..search.rounds import LADDER, Findings, advance
from .limits import Limit
from .q_phase import OrderSearch
from .run import Run, start_run
from .running import Running
from .s_phase import Scorings, Setup, remembered_setup, set_up
from .sampling import glance
from .solution import Solution

_TOGETHER = 15  # components are solved together up to this many variables, which costs less than a task
_SHORTLIST = 2000


def _batches(components: list[list[int]]) -> list[list[int]]:
    batches: list[list[int]] = []
    for component in sorted((component for component in components if len(component) > 1), key=len):
        if batches and len(batches[-1]) + len(component) <= _TOGETHER:
            batches[-1] += component
        else:
            batches.append(component[:])
    return batches


def _merge_orders(components: list[list[int]], orders: Sequence[Sequence[int]]) -> list[int]:
    """One order for all variables: component after component, each as its batch ordered it."""
    place = {variable: i for order in orders for i, variable in enumerate(order)}
    return [
        variable for component in components for variable in sorted(component, key=lambda v: place.get(v, 0))
    ]


def _quick_order(candidates: Candidates) -> np.ndarray:
    """A good order in a moment, from each variable's best and smallest candidates."""
    lists = []
    for masks, gains in map(candidates.of, range(candidates.variables)):
        floor = np.partition(gains, -_SHORTLIST)[-_SHORTLIST] if len(gains) > _SHORTLIST else 0
        keep = (gains >= floor) | (sizes(masks) <= sizes(masks).min() + 2)
        lists.append((masks[keep], gains[keep]))
    return advance(Findings.at_first(Candidates.join(lists)), LADDER[1], np.zeros(1, np.int64)).order


class Search:
    """One search for the optimal network, and what it has found so far."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.scorings: Scorings | None = None
        self.candidates: Candidates | None = None
        self.components: list[list[int]] = []
        self.searches: list[tuple[list[int], OrderSearch]] = []

    def score(self) -> tuple[Setup, Candidates]:
        """The S-phase."""
        self.scorings = Scorings(self.run, remembered_setup(self.run))
        self.scorings.finish()
        candidates = self.scorings.candidates()
        self.run.site.reserve(32 * len(candidates.masks))  # while `levels` can still serve a stopped run
        self.scorings.levels.clear()
        self.run.forget_shared()
        return self.scorings.setup, candidates

    def solve(self) -> list[int]:
        """Each variable's parents in the optimal network."""
        candidates = self.score()[1]
        self.components = candidates.components()
        self.searches = [
            (batch, OrderSearch(self.run, f"C{number}", candidates.among(batch)))
            for number, batch in enumerate(_batches(self.components))
        ]
        self.candidates = candidates
        for _, search in self.searches:
            search.finish()
        return self._parents(candidates)

    def _parents(self, candidates: Candidates) -> list[int]:
        orders = []
        for batch, search in self.searches:
            found = search.found
            orders.append(
                [batch[i] for i in (found.order if len(found.order) else _quick_order(found.candidates))]
            )
        return candidates.choose(_merge_orders(self.components, orders))

    def best_so_far(self) -> tuple[list[int], float | None]:
        """The parents in a good network, and a bound on every network's score if scoring had finished."""
        scores = self.run.site.scores
        setup = self.scorings.setup if self.scorings else set_up(scores, None)
        if self.candidates is None:
            lists = []
            for child, family in enumerate(setup.families):
                found = [
                    self.scorings.found(child) if self.scorings else NO_SETS,
                    glance(scores, setup, child),
                ]
                lists.append(candidates_of(family, Sets(*map(np.append, *found))))
            partial = Candidates.join(lists)
            return partial.choose(_quick_order(partial).tolist()), None
        best = self.candidates.best()
        ceiling = int(best.sum()) + sum(
            search.found.ceiling - int(best[batch].sum()) for batch, search in self.searches
        )
        prior = scores.problem.constraints.log_prior
        fixed = sum(prior[u, child] for child, family in enumerate(setup.families) for u in family.required)
        ties = int(TIE_BREAKS[: len(best), : len(best)].sum())
        return self._parents(self.candidates), setup.baseline + fixed + (ceiling + ties) / setup.scale


def solve(problem: Problem, options: Running) -> Solution:
    """The optimal network or, at a limit, the best one found."""
    scores, bound, advice = LocalScores(problem), None, ""
    with start_run(scores, options, "learn") as run:
        search = Search(run)
        try:
            masks = run.complete(search.solve)
        except Limit as limit:
            advice = limit.advice
        if advice:
            run.forget_shared()
            masks, bound = search.best_so_far()
    parents = [members(mask) for mask in masks]
    local, losses = zip(*(scores.of(child, own) for child, own in enumerate(parents)), strict=True)
    if -math.inf in local:
        cycle = "Every choice of the listed parent sets makes a cycle. List smaller sets too."
        name = problem.table.names[local.index(-math.inf)]
        exact = f"The best parents of {name!r} fit it to within rounding. Set max_parents, or add rows."
        raise ValueError(advice or cycle if problem.given else exact)
    return Solution(
        parents=tuple(sum(1 << parent for parent in own) for own in parents),
        local_scores=local,
        strengths={(parent, child): loss for child, own in enumerate(losses) for parent, loss in own.items()},
        optimal=not advice,
        bound=bound if advice else math.fsum(local),
        advice=advice,
        report=tuple(run.reports),
    )


def local_score_lists(problem: Problem, options: Running) -> list[list[tuple[float, list[int]]]]:
    """Each variable's candidates as (score with edge priors, parents), best first: the S-phase alone."""
    scores = LocalScores(problem)
    with start_run(scores, options, "learn") as run:
        try:
            setup, candidates = run.complete(Search(run).score)
        except Limit as limit:
            raise ValueError(limit.advice) from None
    forest = plant(candidates)
    candidates = forest.candidates.where(undominated(forest)).by_gain()
    lists = []
    for child, family in enumerate(setup.families):
        masks, gains = candidates.of(child)
        if scores.of_subsets(child, family.required, [family.required])[0] == -math.inf:
            masks, gains = masks[gains > 0], gains[gains > 0]  # the baseline was a stand-in
        for parent in family.options:
            gains = gains + (masks >> parent & 1) * TIE_BREAKS[parent, child]
        floor = family.baseline + problem.constraints.log_prior[list(family.required), child].sum()
        lists.append(list(zip((floor + gains / setup.scale).tolist(), map(members, masks), strict=True)))
    return lists
