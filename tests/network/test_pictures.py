from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon

from paraos_dask.network.confidence import consensus, heat_map
from paraos_dask.network.pictures.layout import lay_out
from paraos_dask.network.stored import load

from .building import AWKWARD, awkward_network, build, noise, random_edges

SHOWN = {name.replace("\n", "\\n") for name in AWKWARD}


def texts(svg):
    return {node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


def shapes(picture, kind):
    return [patch for patch in picture.axes[0].patches if type(patch) is kind]


@pytest.mark.filterwarnings("error")
def test_names_are_text_in_every_picture():
    network = awkward_network()
    assert texts(network._repr_svg_()) >= SHOWN
    assert texts(heat_map(network.adjacency * 0.9)._repr_svg_()) >= SHOWN
    curves = build(noise(AWKWARD), network.edges, "bnrc").draw_curves("end\\")
    assert texts(curves._repr_svg_()) >= {"$\\bad{$", "end\\"}


@pytest.mark.parametrize(("extension", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_files_are_the_same_each_time(extension, start, tmp_path):
    paths = [tmp_path / f"{name}.{extension}" for name in "ab"]
    for path in paths:
        build(noise("abcde"), random_edges("abcde", 0.5, 0)).save(path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_one_warning_for_letters_that_no_font_has(tmp_path):
    with pytest.warns(UserWarning, match="Save as .svg") as caught:
        build(noise(["a\U00013000\U00010a00\U00016b00"]), []).save(tmp_path / "n.png")
    assert len(caught) == 1


@pytest.mark.parametrize(("count", "density"), [(1, 0), (30, 0), (8, 1), (25, 0.16), (40, 0.08)])
def test_boxes_overlap_neither_each_other_nor_edges(count, density):
    names = [f"v{at}" + " long" * (at % 7) for at in range(count)]
    network = build(noise(names), random_edges(names, density, count))
    picture = network.draw()
    boxes = [box.get_bbox() for box in shapes(picture, FancyBboxPatch)]
    assert len(boxes) == count
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    lines = [patch.get_path() for patch in shapes(picture, PathPatch)]
    assert len(lines) == len(network.edges)
    assert not any(line.intersects_bbox(box.padded(-0.5), filled=False) for line in lines for box in boxes)
    assert len(shapes(picture, Polygon)) == len(network.cpdag.directed)


def test_a_tree_is_drawn_without_crossings():
    rng = np.random.default_rng(0)
    number = rng.permutation(20).tolist()
    layout = lay_out([30] * 20, [(number[rng.integers(at)], number[at]) for at in range(1, 20)])
    segments = [segment for route in layout.routes for segment in pairwise(route)]
    assert all(layout.layer[b] == layout.layer[a] + 1 for a, b in segments)
    for (a, b), (c, d) in combinations(segments, 2):
        assert (
            layout.layer[a] != layout.layer[c]
            or (layout.x[a] - layout.x[c]) * (layout.x[b] - layout.x[d]) >= 0
        )


def test_width_grows_with_confidence():
    network = build(noise("abc"), [("a", "b"), ("b", "c")])
    confidence = network.adjacency * [0, 0.6, 0.9]
    for picture in (network.draw(confidence=confidence, dag=True), consensus(confidence).draw()):
        weak, strong = (line.get_linewidth() for line in shapes(picture, PathPatch))
        assert weak < strong
        assert len(shapes(picture, Polygon)) == 2


def test_curves_pass_through_the_data_and_outlive_it(tmp_path):
    frame = noise("ay", 80)
    frame["y"] = frame.a**2 + 0.05 * frame.y
    network = build(frame, [("a", "y")], "bnrc")
    points, curve = network.draw_curves().axes[0].lines
    assert points.get_ydata() == pytest.approx(frame.y.to_numpy())
    assert curve.get_ydata() == pytest.approx(curve.get_xdata() ** 2, abs=0.2)
    network.save(tmp_path / "n.json")
    (kept,) = load(tmp_path / "n.json").draw_curves().axes[0].lines
    assert kept.get_ydata() == pytest.approx(curve.get_ydata())
    with pytest.raises(ValueError, match="no parents"):
        network.draw_curves("a")
    with pytest.raises(ValueError, match="score='bnrc'"):
        build(frame, [("a", "y")]).draw_curves()


def test_too_many_edges_are_refused_and_shown_as_text():
    names = [f"v{at}" for at in range(40)]
    network = build(noise(names), random_edges(names, 1, 0))
    assert network._repr_svg_() is None
    with pytest.raises(ValueError, match="too many to draw"):
        network.draw()
