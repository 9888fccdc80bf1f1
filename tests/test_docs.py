"""The manual's examples run, its links lead somewhere, and its reference leaves nothing out."""

import dataclasses
import inspect
import re
import subprocess
import sys
from pathlib import Path

import click
import nbformat
import pytest

import paraos_dask
from paraos_dask.cli import main
from paraos_dask.data.knowledge import Knowledge
from paraos_dask.data.options import Reading
from paraos_dask.data.problem import Scoring
from paraos_dask.engine.running import Running
from paraos_dask.scores.registry import SCORES

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def page_name(path):
    return path.name


def script_of(page):
    """A page's Python blocks, each on the lines that it has in the page, so that a traceback points there."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in FENCED.finditer(text):
        if block[1] == "python":
            script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n")) + block[2]
    return script


def prose_of(path):
    if path.suffix == ".ipynb":
        cells = nbformat.read(path, as_version=4).cells
        return FENCED.sub("", "\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))
    return FENCED.sub("", path.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def named(pattern):
    """Whatever matches within the reference's code spans."""
    spans = re.findall(r"`([^`]+)`", FENCED.sub("", REFERENCE))
    return {match for span in spans for match in re.findall(pattern, span)}


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=page_name)
def test_examples_run_in_an_empty_folder(page, tmp_path):
    script, folder = tmp_path / f"page_{page.stem}.py", tmp_path / "empty"
    script.write_text(script_of(page), encoding="utf-8")
    folder.mkdir()
    result = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=page_name)
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    for link in re.findall(r'(?:\]\(|(?:src|href)=")([^)"\s]+)', prose):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors_of(target), link


def test_reference_names_every_function_and_its_arguments():
    assert set(dir(paraos_dask)) <= named(r"\w+")
    for name in dir(paraos_dask):
        if inspect.isfunction(function := getattr(paraos_dask, name)):
            [listed] = re.findall(rf"^\| `{name}\((.*?)\)`", REFERENCE, re.MULTILINE)
            arguments = re.findall(r"(?:^|, )\**(\w+)", listed)
            assert arguments == list(inspect.signature(function).parameters), name


def test_reference_names_every_option_and_score():
    groups = (Reading, Knowledge, Scoring, Running)
    options = {field.name for group in groups for field in dataclasses.fields(group)}
    assert set(re.findall(r"^\| `(\w+)=", REFERENCE, re.MULTILINE)) == options
    assert set(SCORES) <= named(r"\w+")


def test_reference_names_every_command_and_flag_and_no_other():
    assert named(r"^paraos (\w+)") == set(main.commands)
    commands = [main, *main.commands.values()]
    flags = [flag for command in commands for flag in command.get_params(click.Context(main))]
    spellings = {spelling for flag in flags if isinstance(flag, click.Option) for spelling in flag.opts}
    spellings.add("-h")  # click adds it only to a command that has run
    assert named(r"(?<![\w-])--?[a-z][a-z-]*") == spellings
