"""The JSON form of a network, which loads back whole and holds no rows of the data."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..engine.solution import LevelReport
from .equivalence import Background
from .parameters import AdditiveModel, Curve, LinearModel, Parameters, ProbabilityTable, Regression
from .result import Network
from .structure import Structure

NETWORK_FORMAT = "paraos-network"
CONSENSUS_FORMAT = "paraos-consensus"
VERSION = 1


def describe(network: Network) -> dict[str, Any]:
    """Everything but the parameters and the timings."""
    return _strict(
        {
            "format": NETWORK_FORMAT,
            "version": VERSION,
            "variables": network.variables,
            "edges": network.edges,
            "score": network.score,
            "optimal": network.optimal,
            "bound": network.bound,
            "gap": network.gap,
            "advice": network.advice,
            "score_name": network.score_name,
            "score_equivalent": network.score_equivalent,
            "cpdag": {"directed": network.cpdag.directed, "undirected": network.cpdag.undirected},
            "local_scores": network.local_scores,
            "strengths": [(*edge, loss) for edge, loss in network.strengths.items()],
            "levels": network.levels,
            "rows": network.rows,
            "notes": network.notes,
            "settings": network.settings,
        }
    )


def _strict(value: Any) -> Any:
    """JSON has no infinite numbers, so they become the text "Infinity", which `float` reads back."""
    return json.loads(json.dumps(value), parse_constant=str)


def to_json(structure: Structure) -> str:
    record = structure.as_dict()
    if isinstance(structure, Network):
        record |= _strict(_details(structure))
    else:
        record = {"format": CONSENSUS_FORMAT, "version": VERSION, **record}
    lines = (f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in record.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _details(network: Network) -> dict[str, Any]:
    try:
        parameters = network.parameters
    except ValueError:  # There are none, as for a file of local scores. The rest is still worth saving.
        parameters = {}
    return {
        "settled": sorted(map(sorted, network.background.settled)),
        "max_parents": network.background.max_parents,
        "report": [asdict(level) for level in network.level_reports],
        "parameters": {name: _encode(fit) for name, fit in parameters.items()},
    }


def _encode(fit: Parameters) -> dict[str, Any]:
    if isinstance(fit, ProbabilityTable):
        return {"model": "table", "pseudocount": fit.pseudocount, "counts": list(fit.counts.items())}
    if isinstance(fit, LinearModel):
        return {
            "model": "linear",
            "regressions": [(key, asdict(one)) for key, one in fit.regressions.items()],
        }
    curves = {parent: asdict(curve) for parent, curve in fit.curves.items()}
    return {"model": "additive", "intercept": fit.intercept, "std": fit.std, "curves": curves}


def _decode(name: str, saved: dict[str, Any], network: Network) -> Parameters:
    discrete = {parent: levels for parent in network.parents[name] if (levels := network.levels[parent])}
    if saved["model"] == "table":
        counts = {tuple(key): dict(row) for key, row in saved["counts"]}
        return ProbabilityTable(name, network.levels[name] or (), discrete, counts, saved["pseudocount"])
    if saved["model"] == "linear":
        regressions = {tuple(key): Regression(**one) for key, one in saved["regressions"]}
        return LinearModel(name, tuple(discrete), regressions)
    curves = {
        key: Curve(one["low"], one["high"], tuple(one["weights"])) for key, one in saved["curves"].items()
    }
    return AdditiveModel(name, saved["intercept"], curves, saved["std"])


def load(path: str | os.PathLike[str]) -> Network:
    """Read a network that was saved as `.json`."""
    path = Path(path).expanduser()
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON ({error}). Give a network saved as .json.") from error
    if not isinstance(record, dict) or record.get("format") != NETWORK_FORMAT:
        raise ValueError(f"{path} does not hold a learned network. Give one that was saved as .json.")
    if record.get("version") != VERSION:
        raise ValueError(
            f"{path} has format version {record.get('version')!r}, and this release reads version {VERSION}. "
            "Load it with the release that wrote it."
        )
    if "parameters" not in record:
        raise ValueError(
            f"{path} holds only a network's summary. Save the whole with -o FILE.json or save()."
        )
    try:
        return _rebuild(record)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error!r}). Save the network again.") from error


def _rebuild(record: dict[str, Any]) -> Network:
    from .comparison import edges_of

    variables = record["variables"]
    edges = edges_of(record["edges"], variables)
    levels = {name: record["levels"][name] for name in variables}
    network = Network(
        parents={name: tuple(parent for parent, child in edges if child == name) for name in variables},
        local_scores={name: float(record["local_scores"][name]) for name in variables},
        strengths={(parent, child): float(loss) for parent, child, loss in record["strengths"]},
        optimal=record["optimal"] is True,
        bound=None if record["bound"] is None else float(record["bound"]),
        advice=record["advice"],
        score_name=record["score_name"],
        levels={name: None if labels is None else tuple(labels) for name, labels in levels.items()},
        rows=record["rows"],
        notes=tuple(record["notes"]),
        settings=record["settings"],
        level_reports=tuple(LevelReport(**level) for level in record["report"]),
    )
    network.background = Background(frozenset(map(frozenset, record["settled"])), record["max_parents"])
    if any(record[key] != value for key, value in describe(network).items()):
        raise ValueError("its edges, scores and equivalence class do not agree")
    if record["parameters"]:
        network.parameters = {name: _decode(name, record["parameters"][name], network) for name in variables}
    return network
