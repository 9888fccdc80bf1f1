"""BNRC's fitted curves over the data."""

import math

import numpy as np

from ...data.names import position
from ..parameters import AdditiveModel
from ..result import Network
from .canvas import ACCENT, MUTED, Picture, label

PANEL_WIDTH, PANEL_HEIGHT = 170, 140
MOST_POINTS = 2000  # in one panel; longer tables are thinned evenly


def draw_curves(network: Network, child: str | None) -> Picture:
    """Each panel shows a child against one parent, with the curves of its other parents taken away."""
    if network.score_name != "bnrc":
        raise ValueError(f"This network was learned with {network.score_name}. For curves, use score='bnrc'.")
    edges = network.edges
    if child is not None:
        child = network.variables[position(child, network.variables, "child")]
        edges = [edge for edge in edges if edge[1] == child]
    if not edges:
        subject = "The network has no edges" if child is None else f"{child!r} has no parents"
        raise ValueError(f"{subject}, so there are no curves to draw.")

    across = min(len(edges), max(4, math.isqrt(len(edges))))
    down = math.ceil(len(edges) / across)
    picture = Picture(network.variables, across * PANEL_WIDTH, down * PANEL_HEIGHT + 16, layout="constrained")
    style = picture.lettering.style
    for at, (parent, target) in enumerate(edges, start=1):
        model = network.parameters[target]
        assert isinstance(model, AdditiveModel)
        curve = model.curves[parent]
        axes = picture.add_subplot(down, across, at)
        if columns := _observed(network, target):
            partial = columns[target] - model.predict(columns) + model.intercept + curve(columns[parent])
            axes.plot(columns[parent], partial, "o", color=MUTED, alpha=0.45, markersize=3, markeredgewidth=0)
        grid = np.linspace(curve.low, curve.high, 200)
        axes.plot(grid, model.intercept + curve(grid), color=ACCENT, linewidth=1.8)
        axes.set_xlabel(label(parent), **style(9))
        axes.set_ylabel(label(target), **style(9))
        axes.tick_params(labelsize=7)
        axes.spines[["top", "right"]].set_visible(False)
    if network.problem is not None and any(len(network.parents[target]) > 1 for _, target in edges):
        picture.supxlabel("Points are adjusted for the child's other parents", **style(7.5, MUTED))
    return picture


def _observed(network: Network, child: str) -> dict[str, np.ndarray]:
    """The rows in which the child was not set. A network that was loaded from a file has none."""
    if network.problem is None:
        return {}
    table = network.problem.table
    observed = network.problem.constraints.observed[table.names.index(child)]
    rows = np.arange(table.rows) if observed is None else np.flatnonzero(observed)
    rows = rows[:: math.ceil(len(rows) / MOST_POINTS)]
    return {name: column[rows] for name, column in zip(table.names, table.columns, strict=True)}
