"""From a command's flags to the arguments of its Python function."""

from collections.abc import Collection, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from .declaring import given
from .placement import check_placement


def parse(flags: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The table's path, and the keywords that the user set."""
    options = given(flags)
    check_placement(options)
    if ("data" in options) == ("example" in options):
        raise click.UsageError("Give either the path of a table, or --example.")
    if options.pop("example", False):
        from ..data.example import EXAMPLE_PATH

        options["data"] = EXAMPLE_PATH
    if options.pop("quiet", False):
        options["progress"] = False
    _add_knowledge(options.pop("knowledge", ()), options)
    return Path(options.pop("data")), options


def _add_knowledge(paths: Iterable[str], options: dict[str, Any]) -> None:
    """Required and forbidden edges add up. Anything else may be said in one place only."""
    sources = dict.fromkeys(options, "by a flag")
    for path in dict.fromkeys(paths):
        from ..data.knowledge import read_knowledge

        knowledge = read_knowledge(path)
        for name in (field.name for field in fields(knowledge)):
            if (value := getattr(knowledge, name)) is None:
                continue
            if name in options and name not in ("required", "forbidden"):
                raise ValueError(f"{name} is set both {sources[name]} and in {path}. Keep one of the two.")
            options[name] = (*value, *options[name]) if name in options else value
            sources[name] = f"in {path}"


def check_outputs(
    paths: Iterable[str], extensions: Collection[str], taken: Iterable[str | Path] = ()
) -> None:
    """Refuse, before any work, a file that cannot be written or that this command already uses."""
    from ..network.files import check_output

    used = {Path(path).expanduser().resolve() for path in taken}
    for path in paths:
        target = check_output(path, extensions).resolve()
        if target in used:
            raise ValueError(f"This command already reads or writes {path}. Choose another name to save to.")
        used.add(target)


def check_fit(paths: Iterable[str], data: Path, options: dict[str, Any]) -> None:
    """BIF cannot hold every kind of variable, so for that format the table is read once before the search."""
    from ..network.files import check_output
    from ..options import request

    for path in paths:
        if Path(path).suffix.lower() == ".bif":
            check_output(path, table=request(data, options).problem.table)
