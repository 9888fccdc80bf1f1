"""What the user knows beforehand, checked for contradictions and turned into bit masks."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from graphlib import CycleError, TopologicalSorter
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from .constraints import Constraints
from .names import as_texts, counted, listed, position
from .table import Table

Edges = Iterable[Sequence[Any]]

FILE_VERSION = 1
_MOST_PRIOR = 10_000  # a larger one would cost every other score its precision


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Prior knowledge, by variable name. An edge is a (parent, child) pair.

    Wherever edges are expected, a networkx graph or a DataFrame of two columns will do. Each edge of an
    undirected `networkx.Graph` stands for both directions, which is Perrier's super-structure.

    Attributes:
        max_parents: One limit for all, or a mapping. Variables that it leaves out have no limit.
        required: Edges that the network must have.
        forbidden: Edges that it must not have.
        allowed: If given, the only edges that it may have.
        tiers: Groups of variables, earliest first. No edge leads to an earlier tier. A variable in no tier
            is free.
        edge_prior: The log prior that an edge adds to the score: one number for all, a mapping from edges,
            or a DataFrame with parents as rows and children as columns.
        interventions: A mapping from each variable to the rows in which it was set (positions from 0, or a
            bool per row), or the name of a column that says which variables were set in each row.
    """

    max_parents: int | Mapping[Any, int] | None = None
    required: Edges | None = None
    forbidden: Edges | None = None
    allowed: Edges | None = None
    tiers: Iterable[Iterable[Any]] | None = None
    edge_prior: Any = None
    interventions: str | Mapping[Any, Any] | None = None

    def __post_init__(self) -> None:
        # Tuples, so that an iterator is not found empty the second time that it is resolved.
        for option in ("required", "forbidden", "allowed"):
            if (edges := getattr(self, option)) is not None:
                object.__setattr__(self, option, _pairs(edges, option))
        if self.tiers is not None:
            if isinstance(self.tiers, str | Mapping | set) or not isinstance(self.tiers, Iterable):
                raise ValueError("tiers must be a list of lists of variables, earliest first.")
            object.__setattr__(self, "tiers", tuple(tuple(as_texts(tier)) for tier in self.tiers))


def resolve(knowledge: Knowledge, table: Table) -> Constraints:
    """Turn names into masks. Only interventions need more of the table than its names."""
    names = table.names
    everyone = (1 << len(names)) - 1
    required = _masks(knowledge.required, names, "required")
    allowed = [everyone & ~(1 << child) for child in range(len(names))]
    for reason, banned in _bans(knowledge, names).items():
        for child, mask in enumerate(banned):
            if clash := _members(mask & required[child]):
                edge = f"{names[clash[0]]!r} -> {names[child]!r}"
                raise ValueError(f"The edge {edge} is required, but {reason}. Remove one of the two.")
            allowed[child] &= ~mask
    limits = _limits(knowledge.max_parents, names)
    if any(required):
        _check_required(required, limits, names)
    observed: tuple[np.ndarray | None, ...] = (None,) * len(names)
    if knowledge.interventions is not None:
        from .interventions import observed_rows  # it needs pandas, which is slow to import

        observed = observed_rows(knowledge.interventions, table)
    return Constraints(
        allowed=tuple(allowed),
        required=tuple(required),
        max_parents=tuple(limits),
        log_prior=_log_prior(knowledge.edge_prior, names),
        observed=observed,
    )


def parent_masks(edges: Any, names: Sequence[str]) -> list[int]:
    """The parents of each variable in a network that the user gives."""
    masks = _masks(_pairs(edges, "edges"), names, "edges")
    _acyclic_parents(masks, names, "The network's edges")
    return masks


def _pairs(edges: Any, option: str) -> tuple[tuple[str, str], ...]:
    """The (parent, child) names in a list of pairs, a networkx graph or a DataFrame of two columns."""
    if hasattr(edges, "is_directed"):
        edges = list(edges.to_directed().edges())
    elif hasattr(edges, "itertuples"):
        edges = list(edges.itertuples(index=False, name=None))
    if isinstance(edges, str | Mapping) or not isinstance(edges, Iterable):
        edges = [edges]
    pairs = []
    for edge in edges:
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) != 2:
            raise ValueError(
                f"{option} takes a list of (parent, child) pairs, such as [('A', 'B')], but holds {edge!r}."
            )
        pairs.append((str(edge[0]), str(edge[1])))
    return tuple(pairs)


def _members(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def _masks(edges: Edges | None, names: Sequence[str], option: str) -> list[int]:
    masks = [0] * len(names)
    for parent, child in edges or ():
        masks[position(child, names, option)] |= 1 << position(parent, names, option)
    return masks


def _bans(knowledge: Knowledge, names: Sequence[str]) -> dict[str, list[int]]:
    """For each reason to rule out an edge, the parents that it denies to each variable."""
    bans = {"it is also forbidden": _masks(knowledge.forbidden, names, "forbidden")}
    if knowledge.allowed is not None:
        masks = _masks(knowledge.allowed, names, "allowed")
        bans["it is not among the allowed edges"] = [~(mask | 1 << child) for child, mask in enumerate(masks)]
    if knowledge.tiers is not None:
        later, banned = 0, [0] * len(names)
        for tier in reversed(list(knowledge.tiers)):
            members = {position(name, names, "tiers") for name in tier}
            for child in members:
                if later >> child & 1:
                    raise ValueError(f"{names[child]!r} is in two tiers. Keep it in one.")
                banned[child] = later
            later |= sum(1 << child for child in members)
        bans["the tiers put its child before its parent"] = banned
    return bans


def _limits(max_parents: Any, names: Sequence[str]) -> list[int]:
    def checked(limit: Any) -> int:
        if limit is None:
            return len(names) - 1
        if isinstance(limit, bool) or not isinstance(limit, Integral) or int(limit) < 0:
            raise ValueError(f"max_parents must be a whole number, 0 or more, not {limit!r}.")
        return min(int(limit), len(names) - 1)

    if not isinstance(max_parents, Mapping):
        return [checked(max_parents)] * len(names)
    limits = [checked(None)] * len(names)
    for name, limit in max_parents.items():
        limits[position(name, names, "max_parents")] = checked(limit)
    return limits


def _acyclic_parents(masks: list[int], names: Sequence[str], subject: str) -> dict[str, list[str]]:
    parents = {name: [names[u] for u in _members(mask)] for name, mask in zip(names, masks, strict=True)}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = " -> ".join(map(repr, error.args[1]))
        raise ValueError(f"{subject} form a cycle: {cycle}. Remove one of them.") from None
    return parents


def _check_required(required: list[int], limits: list[int], names: Sequence[str]) -> None:
    parents = _acyclic_parents(required, names, "The required edges")
    for (name, needed), limit in zip(parents.items(), limits, strict=True):
        if len(needed) > limit:
            raise ValueError(
                f"{name!r} has {counted(len(needed), 'required parent')} ({listed(needed)}), but max_parents "
                f"lets it have {limit}. Raise the limit, or require fewer."
            )


def _log_prior(edge_prior: Any, names: Sequence[str]) -> np.ndarray:
    def checked(value: Any, subject: str) -> float:
        if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
            raise ValueError(
                f"The edge_prior of {subject} must be a finite number, not {value!r}. "
                "To rule an edge out or in, list it as forbidden or required."
            )
        if float(value) > _MOST_PRIOR:
            raise ValueError(f"The edge_prior of {subject} is above {_MOST_PRIOR:,}. List it as required.")
        return float(value)

    prior = np.zeros((len(names), len(names)))
    if hasattr(edge_prior, "itertuples"):
        edge_prior = {
            (parent, child): value
            for child, column in edge_prior.items()
            for parent, value in column.items()
            if parent != child
        }
    if isinstance(edge_prior, Mapping):
        for (parent, child), value in zip(
            _pairs(list(edge_prior), "edge_prior"), edge_prior.values(), strict=True
        ):
            if parent == child:
                raise ValueError(f"edge_prior has an edge from {parent!r} to itself. Remove it.")
            at = position(parent, names, "edge_prior"), position(child, names, "edge_prior")
            prior[at] = checked(value, f"{parent!r} -> {child!r}")
    elif isinstance(edge_prior, Iterable):
        raise ValueError(
            "edge_prior takes a number, a mapping such as {('A', 'B'): 1.5}, or a DataFrame with parents as "
            "rows and children as columns."
        )
    elif edge_prior is not None:
        prior[~np.eye(len(names), dtype=bool)] = checked(edge_prior, "all edges")
    return prior


def read_knowledge(path: str | os.PathLike[str]) -> Knowledge:
    """Read a file whose keys are the fields of Knowledge, as docs/prior-knowledge.md describes."""
    name = repr(os.fspath(path))
    try:
        options = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ValueError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise ValueError(f"{name} is not valid TOML in UTF-8: {error}") from None
    keys = ("version", *(field.name for field in fields(Knowledge)), "allowed_undirected")
    if unknown := [key for key in options if key not in keys]:
        raise ValueError(f"{name} has unknown keys: {listed(unknown)}. The keys are {listed(keys, 20)}.")
    if (version := options.pop("version", FILE_VERSION)) != FILE_VERSION:
        raise ValueError(
            f"{name} has version {version!r}, but this release reads {FILE_VERSION}. Upgrade paraos-dask."
        )
    if "allowed_undirected" in options:
        pairs = _pairs(options.pop("allowed_undirected"), "allowed_undirected")
        directed = _pairs(options.get("allowed", ()), "allowed")
        options["allowed"] = [*directed, *pairs, *(pair[::-1] for pair in pairs)]
    if isinstance(options.get("edge_prior"), list | dict):
        options["edge_prior"] = _prior_from_triples(options["edge_prior"])
    return Knowledge(**options)


def _prior_from_triples(triples: Any) -> dict[tuple[str, str], Any]:
    prior = {}
    for triple in triples:
        if not isinstance(triple, list) or len(triple) != 3:
            raise ValueError(f'edge_prior takes a list such as [["A", "B", 1.5]], but holds {triple!r}.')
        edge = str(triple[0]), str(triple[1])
        if edge in prior:
            raise ValueError(f"edge_prior has {edge[0]!r} -> {edge[1]!r} twice. Keep one.")
        prior[edge] = triple[2]
    return prior
