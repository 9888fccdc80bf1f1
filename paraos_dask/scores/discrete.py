"""BDeu, K2, BIC, AIC, qNML and fNML on discrete columns. `cells` gives their formulae."""

import math
from collections.abc import Sequence

import numpy as np

from ..data.problem import Problem
from ..jit import kernel
from .cells import BDEU, PENALISED, QNML, SLOTS, TABULATED, Terms
from .counting import Cells, Depths, walk_cells
from .lanes import lanes_for
from .partition import Rows, pack_fields, rows_for, tables_for_rows
from .scorer import Scorer

_FORMS = {"bdeu": BDEU, "k2": TABULATED, "fnml": TABULATED, "bic": PENALISED, "aic": PENALISED, "qnml": QNML}
_BDEU_SPAN = 4040
_KEPT_CELLS = 1 << 25  # sorted rows are kept for reuse while variables² × rows is within this
_REACH = 2.5  # the entropy of the low positions at which they split a usual cell into single rows
_RANKING_ROWS = 4096


def parameter_cost(score: str, rows: int) -> float:
    """The w of BIC or AIC."""
    return 0.5 * math.log(max(rows, 1)) if score == "bic" else 1.0


def _log_rising(start: float, length: int) -> np.ndarray:
    """ln (start)_n for each n up to `length`."""
    return np.concatenate([[0.0], np.cumsum(np.log(start + np.arange(length)), dtype=np.longdouble)]).astype(
        float
    )


def _regrets(rows: int, levels: int) -> np.ndarray:
    """ln C(n, levels) for each n up to `rows`, by the recurrence of Kontkanen and Myllymäki (2007)."""
    n = np.arange(1, rows + 1.0)
    # C(n, 2) is 1 plus Ramanujan's Q(n), whose expansion is exact to rounding beyond the summed range.
    root = np.sqrt(np.pi * n / 2)
    ratio = 2 / 3 + root * (1 + 1 / (12 * n) + 1 / (288 * n**2)) - 4 / (135 * n) + 8 / (2835 * n**2)
    small = n[:2048, None]
    ratio[:2048] = 1 + np.cumprod(np.maximum(1 - np.arange(min(rows, 400)) / small, 0), axis=1).sum(axis=1)
    total = np.zeros(rows)
    for k in range(1, levels):
        total += np.log(ratio)
        ratio = 1 + n / (k * ratio)
    return np.concatenate([[0.0], total])


@kernel
def _joint_entropies(codes: np.ndarray, x_log_x: np.ndarray) -> np.ndarray:
    """H(u, v) for each pair of columns, with levels beyond 64 folded together."""
    count, rows = codes.shape
    entropies, counts = np.empty((count, count)), np.zeros(4096, np.int64)
    for u in range(count):
        for v in range(u + 1):
            for row in range(rows):
                counts[(codes[u, row] & 63) << 6 | codes[v, row] & 63] += 1
            total = x_log_x[rows]
            for row in range(rows):
                pair = (codes[u, row] & 63) << 6 | codes[v, row] & 63
                total -= x_log_x[counts[pair]]
                counts[pair] = 0
            entropies[u, v] = entropies[v, u] = total / rows
    return entropies


class DiscreteScorer(Scorer):
    """Scores discrete children, which take discrete parents only."""

    walk = staticmethod(walk_cells)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        table = problem.table
        self.name = str(problem.scoring.score)
        self.levels = np.array([len(levels or ()) for levels in table.levels])
        self.codes = np.zeros((len(table.names), table.rows), np.uint16)
        for column in np.flatnonzero(self.levels):
            self.codes[column] = table.columns[column]
        self._log_levels = np.log(np.maximum(self.levels, 2)).mean()
        counts = np.arange(table.rows + 1.0)
        x_log_x = counts * np.log(np.maximum(counts, 1))
        self.plain = _log_rising(1, table.rows) if self.name in ("bdeu", "k2") else x_log_x
        self.information = self._information(self.codes)
        sample = np.ascontiguousarray(self.codes[:, :: table.rows // _RANKING_ROWS + 1])
        self.entropies = _joint_entropies(sample, x_log_x)
        self._tables: dict[int, np.ndarray] = {}
        self._rows: dict[tuple[int, ...], Rows] = {}

    def options(self, child: int, allowed: Sequence[int]) -> list[int]:
        return [parent for parent in allowed if self.levels[parent]]

    def rank(self, child: int, options: Sequence[int]) -> list[int]:
        """Low positions should split few cells and say little about the child, for the bound on mixing.

        That bound reaches only the sets that hold one of the lowest few. Where a penalty keeps sets so small
        that most hold none, columns with many levels go low instead: then fewer sets can afford children.
        """
        own = self.entropies.diagonal()
        shared = own + own[child] - self.entropies[child]
        ranked = sorted(options, key=(own + 2 * shared).tolist().__getitem__)
        within_reach = np.searchsorted(np.cumsum(own[ranked]), _REACH)
        if within_reach * self.usual_depth(child) < len(ranked) / 2 and _FORMS[self.name] == PENALISED:
            worth = shared * len(self.plain) - self.levels * self.levels[child]
            top = sorted(ranked, key=worth.tolist().__getitem__)[-2:]
            return sorted((u for u in ranked if u not in top), key=lambda u: -self.levels[u]) + top
        return ranked

    def headroom(self, child: int, baseline: float) -> float:
        return -baseline

    def seconds_per_set(self) -> float:
        return 5e-8 + 2e-9 * self.problem.table.rows

    def usual_depth(self, child: int) -> int:
        if _FORMS[self.name] != PENALISED:
            return super().usual_depth(child)
        affordable = self.information[child] / self.levels[child] / parameter_cost(self.name, len(self.plain))
        return int(math.log(max(affordable, 1)) / self._log_levels) + 1

    def state(self, child: int, parents: Sequence[int]) -> Cells:
        codes = np.ascontiguousarray(self.observed(child, self.codes))
        columns = np.array(parents, np.int64)
        fields, field_at, field_of = pack_fields(codes[child], self.levels[child])
        terms = self._terms(int(self.levels[child]), codes.shape[1], fields, field_at)
        rows = self._rows.get((child, *parents))
        if rows is None:
            rows = rows_for(
                codes, child, columns, self.levels[columns], fields.take(field_of, axis=0, mode="clip")
            )
            if len(codes) * codes.size <= _KEPT_CELLS and len(self._rows) < 3 * len(codes):
                self._rows[child, *parents] = rows
        depths = Depths(*np.full((5, len(columns) + 1), 3.0), *np.empty((3, len(columns) + 3), np.int64))
        useless_from = self._useless_from(child, columns, codes, terms)
        costs, mixing = np.empty((2, rows.counts.shape[1]))
        return Cells(terms, rows, tables_for_rows(rows), lanes_for(rows), depths, useless_from, costs, mixing)

    def _terms(self, levels: int, rows: int, fields: np.ndarray, field_at: np.ndarray) -> Terms:
        form = _FORMS[self.name]
        if form == BDEU:
            setting, span = float(self.problem.scoring.ess), min(rows + 1, _BDEU_SPAN)
            tables = np.empty(2 * span * SLOTS)
        else:
            setting, span = parameter_cost(self.name, rows), len(self.plain)
            tables = self._fixed_tables(levels if form == TABULATED else 0)
        keys, penalties = np.zeros((2, SLOTS))
        entries, filled = np.zeros((2, SLOTS + 1), np.int64)
        memory = keys, entries, penalties, filled
        return Terms(form, levels, rows, setting, span, tables, self.plain, *memory, fields, field_at)

    def _fixed_tables(self, levels: int) -> np.ndarray:
        if levels not in self._tables:
            rows, cell = len(self.plain) - 1, self.plain
            if self.name == "k2":
                cell = _log_rising(levels, rows)
            elif self.name == "fnml":
                cell = self.plain + _regrets(rows, levels)
            self._tables[levels] = np.concatenate([self.plain, cell])
        return self._tables[levels]

    def _information(self, codes: np.ndarray) -> np.ndarray:
        """N H(u) for each column, when `plain` is n ln n."""
        return np.array([self.plain[len(column)] - self.plain[np.bincount(column)].sum() for column in codes])

    def _useless_from(self, child: int, parents: np.ndarray, codes: np.ndarray, terms: Terms) -> np.ndarray:
        """Parent u adds at most N H(u) to the likelihood, and q (1 - 1/r_u) w (r - 1) to the penalty.

        From the q at which the second is larger, a set does better without u (de Campos et al. 2018).
        """
        constraints = self.problem.constraints
        if terms.form != PENALISED:
            return np.full(len(parents), np.inf)
        information = self.information if constraints.observed[child] is None else self._information(codes)
        worth = information[parents] + constraints.log_prior[parents, child] + 1e-6
        cost = terms.setting * (terms.levels - 1) * (1 - 1 / self.levels[parents])
        caps = worth / np.maximum(cost, 1e-100)
        if required := constraints.required[child]:
            caps[[required >> int(parent) & 1 == 1 for parent in parents]] = np.inf
        return caps
