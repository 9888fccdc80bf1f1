"""The command that makes artificial data."""

from typing import Any

import click

from .declaring import Command, Flag, given, output_flag, switch
from .printing import SEPARATORS, save_table
from .request import check_outputs

FLAGS: list[click.Parameter] = [
    Flag(["--variables"], type=int, metavar="N", required=True, help="The number of variables."),
    Flag(["--rows"], type=int, metavar="N", help="The number of rows (default 50)."),
    Flag(
        ["--seed"], type=int, metavar="N", help="The same seed gives the same network and data (default 0)."
    ),
    Flag(["--degree"], type=float, metavar="X", help="The mean number of edges at a variable (default 4)."),
    Flag(["--noise"], type=float, metavar="X", help="The noise, as a share of the signal (default 0.2)."),
    switch("--discrete", help="Cut each variable into three levels."),
    output_flag("Save the data as .csv or .tsv, and do not print it."),
    Flag(["--edges"], metavar="FILE", multiple=True, help="Save the true edges as .csv or .tsv."),
]


@click.command(cls=Command, params=FLAGS)
def simulate(outputs: tuple[str, ...], edges: tuple[str, ...], discrete: bool | None, **flags: Any) -> None:
    """Draw a random network and data from it, as in the paper."""
    import pandas as pd

    from ..data.simulation import simulate as draw

    check_outputs([*outputs, *edges], SEPARATORS)
    simulation = draw(**given(flags))
    data = simulation.discrete if discrete else simulation.data
    for path in outputs:
        save_table(data, path)
    for path in edges:
        save_table(pd.DataFrame(simulation.edges, columns=["from", "to"]), path)
    if not outputs:
        click.echo(data.to_csv(index=False, lineterminator="\n"), nl=False)
