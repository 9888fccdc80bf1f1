"""The commands that say how sure each edge is: posteriors and bootstrap."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .declaring import Command, Flag, output_flag
from .options import DATA, JSON, PROBLEM, RUNNING
from .placement import CLUSTER, placed
from .printing import SEPARATORS, save_table
from .request import check_outputs, parse

if TYPE_CHECKING:
    import pandas as pd

RESULTS = [
    output_flag("Save the table as .csv or .tsv, or its heat map as .svg, .png or .pdf."),
    Flag(
        ["--consensus"], metavar="FILE", multiple=True, help="Save the consensus network, as `learn -o` does."
    ),
    Flag(["--threshold"], type=float, metavar="P", help="The least confidence of its edges (default 0.5)."),
    JSON,
]
REPLICATES = [
    Flag(["--replicates"], type=int, metavar="N", help="The number of resamples."),
    Flag(["--seed"], type=int, metavar="N", help="The same seed gives the same resamples."),
]
SHARED = [*RESULTS, *PROBLEM, *RUNNING, *CLUSTER]


@dataclass(frozen=True)
class Results:
    """What the user asked to have made of a table of confidence."""

    outputs: tuple[str, ...]
    consensus: tuple[str, ...]
    threshold: float | None
    as_json: bool | None

    @classmethod
    def take(cls, flags: dict[str, Any]) -> "Results":
        return cls(*(flags.pop(str(flag.name)) for flag in RESULTS))

    def check(self, data: Path) -> None:
        from ..network.files import CONSENSUS_FORMATS, PICTURE_FORMATS

        if self.threshold is not None and not self.consensus:
            raise ValueError("--threshold applies to the consensus network. Add --consensus FILE.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ValueError(f"--threshold must be a number from 0 to 1, not {self.threshold}.")
        check_outputs(self.outputs, (*SEPARATORS, *PICTURE_FORMATS), [data])
        check_outputs(self.consensus, CONSENSUS_FORMATS, [data, *self.outputs])

    def deliver(self, frame: "pd.DataFrame", lines: list[str], record: dict[str, Any], labels: bool) -> None:
        """Save and print. `labels` says that the frame's index names its rows."""
        from ..network.confidence import consensus, heat_map

        try:
            for path in self.outputs:
                if Path(path).suffix.lower() in SEPARATORS:
                    save_table(frame, path, labels)
                else:
                    heat_map(frame).save(path)
            for path in self.consensus:
                (consensus(frame) if self.threshold is None else consensus(frame, self.threshold)).save(path)
        finally:
            notes = frame.attrs["notes"]
            click.echo(
                json.dumps({**record, "notes": notes}) if self.as_json else "\n".join([*lines, *notes])
            )


@click.command(cls=Command, params=[*DATA, *SHARED])
def posteriors(**flags: Any) -> None:
    """Compute the exact posterior probability of every edge.

    The prior is order-modular: each pair of an order and a DAG that fits it has equal weight. That is
    not uniform over DAGs.
    """
    results = Results.take(flags)
    data, options = parse(flags)
    from .. import api
    from ..network.summary import table

    results.check(data)
    with placed(options) as options:
        frame = api.edge_posteriors(data, **options)
    names, evidence = list(map(str, frame.columns)), float(frame.attrs["log_marginal_likelihood"])
    numbers = [str(number) for number in range(1, len(names) + 1)]  # names would make the columns too wide
    rows = [
        (number, name, *(f"{p:.3f}" for p in row))
        for number, name, row in zip(numbers, names, frame.to_numpy(), strict=True)
    ]
    lines = [
        "Posterior probability of the edge from each row to each column",
        f"Prior: {frame.attrs['prior']}",
        f"Log marginal likelihood: {evidence:.4f}",
        "",
        *table([("", "", *numbers), *rows]),
    ]
    record = {
        "variables": names,
        "posteriors": frame.to_numpy().tolist(),
        "prior": frame.attrs["prior"],
        "log_marginal_likelihood": evidence,
    }
    results.deliver(frame, lines, record, labels=True)


@click.command(cls=Command, params=[*DATA, *REPLICATES, *SHARED])
def bootstrap(**flags: Any) -> None:
    """Count each edge in the optimal networks of resamples.

    Strength is the share of resamples that have the edge, either way round. Direction is the share of
    those in which it points from `from` to `to`.
    """
    results = Results.take(flags)
    data, options = parse(flags)
    from .. import api
    from ..network.summary import table

    results.check(data)
    with placed(options) as options:
        frame = api.bootstrap(data, **options)
    seen = frame[(frame["strength"] > 0) & (frame["direction"] >= 0.5)]
    seen = seen.sort_values("strength", ascending=False, kind="stable")
    rows = [
        (str(row["from"]), str(row["to"]), f"{row['strength']:.3f}", f"{row['direction']:.3f}")
        for row in seen.to_dict("records")
    ]
    lines = [
        "Edges found in some resample, in their commoner direction",
        "",
        *table([("From", "To", "Strength", "Direction"), *rows]),
    ]
    record = {str(key): value for key, value in frame.attrs.items()} | {"edges": frame.to_dict("records")}
    results.deliver(frame, lines, record, labels=False)
