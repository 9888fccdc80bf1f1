"""The commands around one search: learn, score, plan, status and scores."""

import json
import math
from typing import Any

import click

from .declaring import Command, Flag, edge_flag, output_flag
from .options import DATA, JSON, PROBLEM, RUNNING
from .placement import CLUSTER, placed
from .printing import show
from .request import check_fit, check_outputs, parse
from .statuses import NOT_PROVEN

SAVE_NETWORK = output_flag("Save as .json, .csv, .tsv, .dot, .graphml, .bif, .txt, .svg, .png or .pdf.")


@click.command(cls=Command, params=[*DATA, SAVE_NETWORK, JSON, *PROBLEM, *RUNNING, *CLUSTER])
def learn(outputs: tuple[str, ...], as_json: bool | None, **flags: Any) -> None:
    """Find the optimal network.

    DATA is a table (CSV, TSV, Excel, Parquet or GOBNILP's .dat), or a .jkl file of local scores.
    """
    data, options = parse(flags)
    from .. import api
    from ..network.files import NETWORK_FORMATS

    check_outputs(outputs, NETWORK_FORMATS, [data])
    with placed(options) as options:
        check_fit(outputs, data, options)
        network = api.learn(data, **options)
    try:
        for path in outputs:
            network.save(path)
    finally:  # a full disk must not cost the user the answer
        show(network, as_json)
    if not network.optimal:
        click.get_current_context().exit(NOT_PROVEN)


OWN_NETWORK = [
    edge_flag("--edge", "edges", help="An edge of the network."),
    Flag(["--network"], metavar="FILE", help="A saved .json network, or a .csv or .tsv list of from and to."),
]


@click.command(cls=Command, params=[*DATA, *OWN_NETWORK, JSON, *PROBLEM])
def score(
    edges: tuple[tuple[str, str], ...], network: str | None, as_json: bool | None, **flags: Any
) -> None:
    """Print the score of your own network.

    It has the edges of --network and of --edge together. Scores are natural logs; higher is better.
    """
    data, options = parse(flags)
    from .. import api
    from .edge_files import read_edges

    all_edges = list(dict.fromkeys([*(read_edges(network) if network is not None else ()), *edges]))
    value = float(api.score_network(data, all_edges, **options))
    if not all_edges:
        click.echo("This is the score of the network without edges.", err=True)
    strict = value if math.isfinite(value) else json.dumps(value)  # JSON has no infinite numbers
    click.echo(json.dumps({"edges": all_edges, "score": strict}) if as_json else value)


@click.command(cls=Command, params=[*DATA, JSON, *PROBLEM, *RUNNING])
def plan(as_json: bool | None, **flags: Any) -> None:
    """Show what a search would cost, without running it."""
    data, options = parse(flags)
    from .. import api

    show(api.plan(data, **options), as_json)


@click.command(cls=Command)
@click.argument("store")
def status(store: str) -> None:
    """Show how far the run in a store has come."""
    from .. import api

    click.echo(str(api.status(store)))


SAVE_SCORES = Flag(["--output", "-o"], metavar="FILE.jkl", required=True, help="The file to write.")


@click.command(cls=Command, params=[*DATA, SAVE_SCORES, *PROBLEM, *RUNNING, *CLUSTER])
def scores(output: str, **flags: Any) -> None:
    """Save the local scores as a .jkl file, for GOBNILP and others."""
    data, options = parse(flags)
    from .. import api

    check_outputs([output], [".jkl"], [data])
    with placed(options) as options:
        api.save_local_scores(data, output, **options)
