"""The artificial networks and data of the paper's Appendix C."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from .encoding import as_quantiles

if TYPE_CHECKING:
    import pandas as pd

MAX_SIMULATED_VARIABLES = 1000
MAX_CELLS = 10**8

# The paper shows its eight equations only in a figure, so these are our own.
LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "x": lambda x: x,
    "-x": lambda x: -x,
    "x^2": lambda x: x**2,
    "tanh(2x)": lambda x: np.tanh(2 * x),
    "sin(1.5x)": lambda x: np.sin(1.5 * x),
    "cos(1.5x)": lambda x: np.cos(1.5 * x),
    "|x|": np.abs,
    "2exp(-x^2)": lambda x: 2 * np.exp(-(x**2)),
}


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated data, and the network that made it.

    Attributes:
        data: The continuous values. Each column has mean 0 and variance 1.
        discrete: The same values cut into tertiles, coded 0, 1 and 2.
        edges: The true (parent, child) pairs.
        links: The function on each edge.
    """

    data: "pd.DataFrame"
    discrete: "pd.DataFrame"
    edges: list[tuple[str, str]]
    links: dict[tuple[str, str], str]


def simulate(
    variables: int, rows: int = 50, *, seed: int | None = 0, degree: float = 4.0, noise: float = 0.2
) -> Simulation:
    """Draw a random network and data from it, as in Appendix C of Tamada, Imoto and Miyano (2011).

    The network has `variables * degree / 2` edges, or all that fit, each with one of eight link functions.
    A variable without parents is normal. Any other is the sum of its links, plus normal noise whose standard
    deviation is `noise` times that of the sum. A seed gives the same network for any number of rows.

    >>> simulation = simulate(10, 50, seed=1)
    >>> simulation.data.shape, len(simulation.edges)
    ((50, 10), 20)
    """
    import pandas as pd

    _check(variables, rows, seed, degree, noise)
    random = np.random.default_rng(seed)
    order = random.permutation(variables)
    earlier, later = np.triu_indices(variables, k=1)
    count = min(round(variables * degree / 2), len(earlier))
    chosen = random.choice(len(earlier), count, replace=False)
    pairs = sorted(zip(order[earlier[chosen]].tolist(), order[later[chosen]].tolist(), strict=True))
    links = dict(zip(pairs, random.choice(list(LINKS), count).tolist(), strict=True))
    parents: dict[int, list[int]] = {child: [] for child in order.tolist()}
    for parent, child in pairs:
        parents[child].append(parent)

    values = np.empty((variables, rows))
    for child, own in parents.items():
        column = random.standard_normal(rows)
        if own:
            signal = np.sum([LINKS[links[parent, child]](values[parent]) for parent in own], axis=0)
            column = signal + noise * signal.std() * column
        values[child] = (column - column.mean()) / column.std()

    names = [f"g{number:0{max(2, len(str(variables)))}}" for number in range(1, variables + 1)]
    tertiles = {
        name: as_quantiles(name, column, 3, [])[0] for name, column in zip(names, values, strict=True)
    }
    named = {(names[parent], names[child]): link for (parent, child), link in links.items()}
    return Simulation(
        data=pd.DataFrame(values.T, columns=names),
        discrete=pd.DataFrame(tertiles, dtype=np.int64),
        edges=list(named),
        links=named,
    )


def _check(variables: int, rows: int, seed: int | None, degree: float, noise: float) -> None:
    if not isinstance(variables, Integral) or not 1 <= variables <= MAX_SIMULATED_VARIABLES:
        raise ValueError(f"variables must be a whole number from 1 to {MAX_SIMULATED_VARIABLES:,}.")
    if not isinstance(rows, Integral) or not 3 <= rows <= MAX_CELLS // variables:
        raise ValueError(f"rows must be a whole number from 3 to {MAX_CELLS // variables:,}.")
    if seed is not None and (not isinstance(seed, Integral) or seed < 0):
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    if not 0 <= degree < np.inf:
        raise ValueError(f"degree must be 0 or more, not {degree!r}.")
    if not 0 < noise < np.inf:
        raise ValueError(f"noise must be above 0, not {noise!r}: without it, columns determine each other.")
