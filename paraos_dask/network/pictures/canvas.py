"""A figure that shows itself in a notebook, and lettering that treats every name as plain text."""

import io
import os
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from ...data.names import listed
from ..files import PICTURE_FORMATS, check_output, write_atomically
from ..summary import display_width, printable

INK, ACCENT, PAPER, MUTED = "#1c2733", "#2f6096", "#eaf1f9", "#5d6b7a"
FONT = "DejaVu Sans"  # ships with matplotlib
DPI = 200
MOST_PIXELS = 40e6
MOST_LETTERS = 120


class Picture(Figure):
    """A matplotlib figure that needs no pyplot and opens no window."""

    def __init__(self, names: Iterable[str], width: float, height: float, **options: Any) -> None:
        """Start a figure, measured in points, in which `names` can be written."""
        super().__init__(figsize=(width / 72, height / 72), facecolor="white", **options)
        self.lettering = Lettering(names)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write SVG, PNG or PDF, as the extension says. The file appears whole, or not at all."""
        path = check_output(path, PICTURE_FORMATS)
        write_atomically(path, self._render(path.suffix.lower()[1:]))

    def _repr_svg_(self) -> str:
        return self._render("svg").decode()

    def _render(self, form: str) -> bytes:
        if self.lettering.missing and form != "svg":
            warnings.warn(
                f"No font that matplotlib knows has {listed(sorted(self.lettering.missing))}. Save as .svg, "
                "which uses the viewer's fonts, or install one that has, such as Noto Sans CJK, and delete "
                f"the font list in {matplotlib.get_cachedir()}.",
                stacklevel=3,
            )
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
        dpi = min(DPI, (MOST_PIXELS / self.get_size_inches().prod()) ** 0.5)
        content = io.BytesIO()
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "paraos"}), _quiet_about_glyphs():
            self.savefig(content, format=form, dpi=dpi, metadata=undated, bbox_inches="tight")
        return content.getvalue()


class Lettering:
    """The installed fonts that between them can write a set of names."""

    def __init__(self, names: Iterable[str]) -> None:
        self.missing = {letter for name in names for letter in printable(name)} - _letters(FONT)
        self.families = [FONT]
        regular = {font.name for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)}
        for family in sorted(regular, key=lambda name: ("Sans" not in name, name)):
            if self.missing and not family.startswith("Last Resort") and self.missing & _letters(family):
                self.missing -= _letters(family)
                self.families.append(family)

    def style(self, size: float, color: str = INK) -> dict[str, Any]:
        """Keywords for matplotlib's text, with mathtext and TeX turned off."""
        families = [*self.families, "sans-serif"]
        return {"family": families, "size": size, "color": color, "parse_math": False, "usetex": False}

    def width(self, text: str, size: float) -> float:
        """The width of the longest line, in points."""
        font = FontProperties(family=self.families, size=size)
        with _quiet_about_glyphs():
            return max(
                text_to_path.get_text_width_height_descent(s, font, False)[0] for s in text.split("\n")
            )


def label(name: str, columns: int = 22) -> str:
    """A name on lines of about this many columns. The middle of a very long one is left out."""
    text = printable(name)
    if len(text) > MOST_LETTERS:
        text = f"{text[: MOST_LETTERS // 2]}…{text[-MOST_LETTERS // 2 :]}"
    if display_width(text) <= columns + 4:
        return text
    return "\n".join(textwrap.wrap(text, columns * len(text) // display_width(text)))


@cache
def _letters(family: str) -> frozenset[str]:
    return frozenset(map(chr, get_font(findfont(FontProperties(family=[family]))).get_charmap()))


@contextmanager
def _quiet_about_glyphs() -> Iterator[None]:
    """Matplotlib warns for each missing glyph at each use. One warning, with the remedy, serves better."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield
