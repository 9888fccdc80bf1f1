"""Problems for the S-phase, and the walk from its first block to its last."""

import numpy as np
import pandas as pd

from paraos_dask.data.constraints import Constraints
from paraos_dask.data.problem import Problem, Scoring
from paraos_dask.data.table import Table
from paraos_dask.engine.s_phase import joined
from paraos_dask.scores.families import NO_SETS, LocalScores, unscored


def unconstrained(count):
    allowed = tuple((1 << count) - 1 ^ 1 << child for child in range(count))
    return Constraints(allowed, (0,) * count, (count - 1,) * count, np.zeros((count, count)), (None,) * count)


def scores_of(frame, score, constraints=None, **settings):
    """LocalScores for a frame of floats and categoricals, with nothing inferred or refused."""
    columns, levels = [], []
    for _, column in frame.items():
        discrete = isinstance(column.dtype, pd.CategoricalDtype)
        columns.append(column.cat.codes.to_numpy(np.uint16) if discrete else column.to_numpy(float))
        levels.append(tuple(map(str, column.cat.categories)) if discrete else None)
    table = Table(tuple(map(str, frame)), tuple(columns), tuple(levels))
    return LocalScores(Problem(table, Scoring(score, **settings), constraints or unconstrained(len(columns))))


def family_score(frame, child, parents, score, **settings):
    names = list(frame)
    return scores_of(frame, score, **settings).of(names.index(child), [names.index(u) for u in parents])[0]


def walk_all(scores, child, family, scale, block_bits, **outputs):
    """The candidates by position, and the number of sets that were scored."""
    known, blocks, scored = NO_SETS, unscored([0]), 0
    while len(blocks.masks):
        state, rules = scores.prepare(child, family, scale, block_bits)
        found, opened, counts = zip(*scores.walk(child, state, rules, known, blocks, **outputs), strict=True)
        known, blocks, scored = joined([known, *found]), joined(opened), scored + sum(counts)
    return known, scored
