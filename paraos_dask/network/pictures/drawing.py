"""The layered drawing of a network. Lengths are in points, and y grows downwards."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from ..structure import Edge
from .canvas import ACCENT, MUTED, PAPER, Lettering, Picture, label
from .layout import NODE_GAP, Layout, lay_out

Point = tuple[float, float]

FONT_SIZE, SMALL, LINE = 10.0, 7.5, 12.5
PADDING, MARGIN, PORT_GAP = 7.0, 6.0, 8.0
MOST_EDGES = 600


def draw(
    variables: Sequence[str],
    edges: Sequence[Edge],
    undirected: Collection[Edge],
    weights: Mapping[Edge, float] | None,
    caption: str,
) -> Picture:
    if len(edges) > MOST_EDGES:
        raise ValueError(
            f"{len(edges):,} edges are too many to draw; the limit is {MOST_EDGES}. "
            "Save as .graphml to explore them in Cytoscape, or raise a consensus's threshold."
        )
    picture = Picture(variables, 72, 72)
    axes = picture.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    sizes = {name: _box_size(name, edges, picture.lettering) for name in variables}
    linked = [name for name in variables if any(name in edge for edge in edges)]

    centres: dict[str, Point] = {}
    width = bottom = 0.0
    if edges:
        numbered = [(linked.index(parent), linked.index(child)) for parent, child in edges]
        layout = lay_out([sizes[name][0] for name in linked], numbered)
        tall = max(sizes[name][1] for name in linked)
        y = _depths(layout, tall)
        centres = {name: (layout.x[at], y[at]) for at, name in enumerate(linked)}
        paths = _paths(layout, y, tall, [sizes[name] for name in linked])
        for edge, points in zip(edges, paths, strict=True):
            _draw_edge(axes, points, edge not in undirected, None if weights is None else weights[edge])
        width = max(layout.x.max(), *(centres[name][0] + sizes[name][0] / 2 for name in linked))
        bottom = y.max() + tall / 2 + NODE_GAP
    centres |= _shelve(
        {name: sizes[name] for name in variables if name not in linked}, max(width, 360), bottom
    )
    for name, centre in centres.items():
        _draw_node(axes, name, centre, sizes[name], picture.lettering)

    bottom = max((centres[name][1] + sizes[name][1] / 2 for name in variables), default=0.0) + NODE_GAP
    notes = [caption, *(["No arrowhead: the data do not settle the direction"] if undirected else [])]
    axes.text(NODE_GAP / 2, bottom, "\n".join(notes), va="top", **picture.lettering.style(SMALL, MUTED))
    bottom += len(notes) * SMALL * 1.3
    if weights:
        keys = [Line2D([], [], label=f"{w:g}", **_stroke(w)) for w in (0.25, 0.5, 0.75, 1.0)]
        axes.legend(
            handles=[Line2D([], [], linestyle="none", label="Confidence"), *keys],
            loc="upper left",
            ncols=5,
            frameon=False,
            fontsize=SMALL,
            labelcolor=MUTED,
            bbox_to_anchor=(-20, bottom),
            bbox_transform=axes.transData,
            columnspacing=1.0,
        )
        bottom += 3 * SMALL
    boxes = (centres[name][0] + sizes[name][0] / 2 for name in variables)
    width = max(width, *boxes, picture.lettering.width("\n".join(notes), SMALL) + NODE_GAP)
    axes.set(xlim=(-MARGIN, width + MARGIN), ylim=(bottom + MARGIN, -MARGIN))
    picture.set_size_inches((width + 2 * MARGIN) / 72, (bottom + 2 * MARGIN) / 72)
    return picture


def _box_size(name: str, edges: Sequence[Edge], lettering: Lettering) -> Point:
    """Room for the name, and for the edges that meet the top or the bottom."""
    text = label(name)
    ports = max(sum(edge[end] == name for edge in edges) for end in (0, 1))
    width = max(lettering.width(text, FONT_SIZE) + 2 * PADDING, PORT_GAP * (ports + 1), 28.0)
    return width, LINE * (text.count("\n") + 1) + 9


def _depths(layout: Layout, tall: float) -> np.ndarray:
    """The y of each point. Layers are further apart where edges run far sideways between them."""
    gaps = np.full(max(layout.layer) + 1, 28.0)
    for route in layout.routes:
        for a, b in pairwise(route):
            slope_room = min(18 + 0.13 * abs(layout.x[a] - layout.x[b]), 80)
            gaps[layout.layer[b]] = max(gaps[layout.layer[b]], slope_room)
    return (np.cumsum(gaps + tall) - gaps[0] - tall / 2)[layout.layer]


def _paths(layout: Layout, y: np.ndarray, tall: float, sizes: Sequence[Point]) -> list[list[Point]]:
    """Where each edge enters and leaves each layer. It moves sideways only between them, clear of boxes."""
    x = layout.x
    meeting = defaultdict(list)
    for edge, route in enumerate(layout.routes):
        meeting[route[0], 0].append((x[route[1]], edge))
        meeting[route[-1], -1].append((x[route[-2]], edge))
    ports = {}
    for (node, end), arrivals in meeting.items():
        step = min(sizes[node][0] / (len(arrivals) + 1), 2 * PORT_GAP)
        for at, (_, edge) in enumerate(sorted(arrivals)):
            ports[edge, end] = x[node] + step * (at - (len(arrivals) - 1) / 2)

    paths = []
    for edge, (parent, *waypoints, child) in enumerate(layout.routes):
        points = [(ports[edge, 0], y[parent] + reach / 2) for reach in (sizes[parent][1], tall)]
        points += [(x[point], y[point] + side * tall / 2) for point in waypoints for side in (-0.7, 0.7)]
        paths.append(points + [(ports[edge, -1], y[child] - reach / 2) for reach in (tall, sizes[child][1])])
    return paths


def _stroke(weight: float | None) -> dict:
    if weight is None:
        return {"linewidth": 1.0, "color": MUTED}
    return {"linewidth": 0.3 + 2.5 * weight**2, "color": str(0.7 - 0.42 * weight)}


def _draw_edge(axes: Axes, points: list[Point], directed: bool, weight: float | None) -> None:
    stroke = _stroke(weight)
    if directed:
        (x, y), length = points[-1], 5 + stroke["linewidth"]
        head = [(x, y), (x - 0.45 * length, y - length), (x + 0.45 * length, y - length)]
        axes.add_artist(Polygon(head, color=stroke["color"], linewidth=0, clip_on=False))
        points = [*points[:-2], (x, min(points[-2][1], y - length)), (x, y - length + 1)]
    vertices = [points[0]]
    for (x0, y0), (x1, y1) in pairwise(points):
        vertices += [(x0, y0 + 0.45 * (y1 - y0)), (x1, y1 - 0.45 * (y1 - y0)), (x1, y1)]
    path = Path(vertices, [Path.MOVETO, *[Path.CURVE4] * (len(vertices) - 1)])
    axes.add_artist(PathPatch(path, fill=False, clip_on=False, **stroke))


def _draw_node(axes: Axes, name: str, centre: Point, size: Point, lettering: Lettering) -> None:
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    shape = "round,pad=0,rounding_size=5"
    axes.add_artist(FancyBboxPatch(corner, *size, shape, fc=PAPER, ec=ACCENT, linewidth=0.9, clip_on=False))
    axes.text(*centre, label(name), ha="center", va="center", **lettering.style(FONT_SIZE))


def _shelve(sizes: Mapping[str, Point], width: float, top: float) -> dict[str, Point]:
    """Put the isolated variables in rows below the rest."""
    centres, left = {}, NODE_GAP / 2
    tall = max((height for _, height in sizes.values()), default=0.0)
    for name, (wide, _) in sizes.items():
        if left + wide > width and left > NODE_GAP:
            left, top = NODE_GAP / 2, top + tall + NODE_GAP / 2
        centres[name] = left + wide / 2, top + tall / 2
        left += wide + NODE_GAP / 2
    return centres
