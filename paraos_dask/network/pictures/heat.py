"""The confidence in every arrow, as a heat map."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps

from .canvas import INK, Picture, label

MOST_NUMBERED = 14  # with more variables, the cells are too small to hold their numbers


def draw_heat_map(names: Sequence[str], arrows: np.ndarray) -> Picture:
    count = len(names)
    side = max(count * (26 if count <= MOST_NUMBERED else 13), 130)
    picture = Picture(names, side, side)
    style = picture.lettering.style
    axes = picture.add_axes((0, 0, 1, 1))
    borders = np.arange(count + 1) - 0.5
    cells = np.ma.masked_array(arrows, np.eye(count, dtype=bool))
    colours = colormaps["Blues"].with_extremes(bad="0.85")
    mesh = axes.pcolormesh(borders, borders, cells, cmap=colours, vmin=0, vmax=1, ec="white", linewidth=0.5)
    axes.invert_yaxis()

    labels = [label(name, 200) for name in names]
    axes.set_xticks(range(count), labels, rotation=90, **style(8))
    axes.set_yticks(range(count), labels, **style(8))
    axes.set_xlabel("To (child)", **style(9))
    axes.set_ylabel("From (parent)", **style(9))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if count <= MOST_NUMBERED:
        for row, column in np.argwhere(arrows >= 0.005):
            value = arrows[row, column]
            ink = "white" if value > 0.6 else INK
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", **style(7, ink))
    bar = picture.colorbar(mesh, cax=axes.inset_axes((1 + 10 / side, 0, 9 / side, 1)))
    bar.set_label("Confidence in the arrow", **style(9))
    bar.ax.tick_params(labelsize=8)
    return picture
