"""Small problems, and ways to make them take the paths of large ones."""

import functools
import re

import numpy as np
import pandas as pd

from paraos_dask import learn
from paraos_dask.engine import q_phase
from paraos_dask.engine.tasks import Workspace
from paraos_dask.search.rounds import Effort

from .. import reference


def random_table(seed, n, rows=40, continuous=False):
    """Each column depends on up to three earlier ones, and the columns are then shuffled."""
    random = np.random.default_rng(seed)
    values = random.standard_normal((rows, n))
    for child in range(1, n):
        values[:, child] += values[:, random.integers(child, size=3)] @ random.normal(size=3) * 1.5
        values[:, child] /= values[:, child].std()
    frame = pd.DataFrame(values[:, random.permutation(n)], columns=[f"v{i}" for i in range(n)])
    return frame if continuous else frame.apply(lambda own: pd.qcut(own, random.integers(2, 4), labels=False))


def force_rounds(patch, lp_seconds=0.0):
    """Rounds too weak to prove much, which leave their bounds to the sweep."""
    efforts = [Effort(2, 1, 1, lp_seconds), Effort(3, 2, 2, lp_seconds)]
    patch.setattr(q_phase, "efforts_for", lambda *_: efforts)


def before_writes(patch, hook):
    """Call hook(workspace, name) whenever an object is about to be stored."""
    write = Workspace.write

    def hooked(space, key, *arguments):
        hook(space, key.rpartition("-")[0])
        write(space, key, *arguments)

    patch.setattr(Workspace, "write", hooked)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


# One job that, with the rounds forced, has several levels and tasks in each phase.
TABLE = random_table(5, 7, rows=80).astype("category")
KNOWLEDGE = {"required": [("v6", "v0"), ("v0", "v3")], "forbidden": [("v1", "v2")], "max_parents": 4}
PHASES = {"scores": r"S1\.\d+", "bounds": r"C0\.round1.*", "orders": r"C0\.M2\.\d+"}


def job(**options):
    return learn(TABLE, "bdeu", **KNOWLEDGE, **{"block_bits": 4, "sigma": 0, "progress": False} | options)


@functools.cache
def optimum():
    return reference.plain_dp(reference.scored_families(TABLE, "bdeu", **KNOWLEDGE))


def in_phase(patch, phase, action):
    """Call action(workspace) in each task of one level of the phase, just before it stores its output."""
    before_writes(patch, lambda space, name: re.fullmatch(PHASES[phase], name) and action(space))
