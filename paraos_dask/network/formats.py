"""A network in the formats of other programs. Every variable is kept, and every name stays text."""

import csv
import io
import math
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from graphlib import TopologicalSorter
from itertools import product

from ..data.names import listed
from .parameters import Parameters, ProbabilityTable
from .structure import Structure

_DECODING = "Python's urllib.parse.unquote and R's URLdecode restore them."

# What each format cannot hold in a name. A percent sign is included where it would read as an escape.
_ESCAPE = r"%(?=[0-9A-Fa-f]{2})"
_MODEL_STRING = rf"[\[\]|:\x00-\x1f]|{_ESCAPE}"
_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_BIF = r"[^\w.-]|t(?=able[-.eE\d])|d(?=efault[-.eE\d])"  # before a number, readers take these for keywords


def _encoded(names: Iterable[str], reserved: str) -> dict[str, str]:
    """Each name with the `reserved` characters percent-encoded."""

    def escape(match: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in match[0].encode())

    return {name: re.sub(reserved, escape, name) for name in names}


def _warn_of_changes(form: str, spellings: Mapping[str, str], remedy: str = _DECODING) -> None:
    if changed := {old: new for old, new in spellings.items() if old != new}:
        change = f"{form} cannot hold {listed(changed)}, so it has {listed(changed.values())} instead."
        warnings.warn(f"{change} {remedy}", stacklevel=2)


def model_string(structure: Structure) -> str:
    names = _encoded(structure.variables, _MODEL_STRING)
    _warn_of_changes("A model string", names)
    families = []
    for child in TopologicalSorter(structure.parents).static_order():
        parents = ":".join(names[parent] for parent in structure.parents[child])
        families.append(f"[{names[child]}|{parents}]" if parents else f"[{names[child]}]")
    return "".join(families)


def spreadsheet_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run as a formula."""
    return f"'{name}" if re.match(r"['\s]*[=+\-@]|[\t\r]", name) else name


def edge_list(structure: Structure, delimiter: str) -> str:
    """A row for each edge, then a row with an empty `to` for each isolated variable."""
    text = io.StringIO()
    columns = ["from", "to", "directed", *structure.measures]
    writer = csv.DictWriter(text, columns, delimiter=delimiter)
    writer.writeheader()
    graph = structure.to_networkx()
    for parent, child in structure.edges:
        ends = {"from": spreadsheet_text(parent), "to": spreadsheet_text(child)}
        writer.writerow(ends | graph.edges[parent, child])
    writer.writerows({"from": spreadsheet_text(name)} for name, degree in graph.degree if not degree)
    return text.getvalue()


def dot(structure: Structure) -> str:
    def quoted(name: str) -> str:
        return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    lines = ["digraph network {", "  node [shape=box, style=rounded];"]
    lines += [f"  {quoted(v)} [label={quoted(v.replace('&', '&amp;'))}];" for v in structure.variables]
    loose, weights = set(structure.undirected), structure.weights
    for edge in structure.edges:
        style = ["dir=none"] if edge in loose else []
        if weights is not None:
            style.append(f"penwidth={0.5 + 3 * weights[edge]:.2f}")
        attributes = f" [{', '.join(style)}]" if style else ""
        lines.append(f"  {quoted(edge[0])} -> {quoted(edge[1])}{attributes};")
    return "\n".join([*lines, "}", ""])


def graphml(structure: Structure) -> str:
    import networkx as nx

    names = {name: name for name in structure.variables}
    if re.search(_XML, "".join(names)):
        names = _encoded(names, f"{_XML}|{_ESCAPE}")
    _warn_of_changes("GraphML", names)
    graph = nx.relabel_nodes(structure.to_networkx(), names)
    nx.set_node_attributes(graph, {name: name for name in graph}, "name")  # Cytoscape's label
    for _, _, attributes in graph.edges(data=True):
        if math.isinf(attributes.get("strength", 0.0)):  # Python, Java and XML each spell infinity their way
            del attributes["strength"]
            attributes["removable"] = False
    text = io.BytesIO()
    nx.write_graphml_xml(graph, text, named_key_ids=True)
    return text.getvalue().decode()


def check_bif(levels: Iterable[tuple[str, ...] | None]) -> None:
    if None in levels:
        raise ValueError("BIF holds the probability tables of discrete data only. Save as .json instead.")


def bif(parameters: Mapping[str, Parameters]) -> str:
    tables = {name: fit for name, fit in parameters.items() if isinstance(fit, ProbabilityTable)}
    names = _identifiers(tables)
    labels = _encoded((level for table in tables.values() for level in table.levels), _BIF)
    _warn_of_changes("BIF", names, "The property called label holds each true name, percent-encoded.")
    _warn_of_changes("BIF", labels)

    lines = ["network unknown {", "}"]
    for name, label in _encoded(tables, _BIF).items():
        states = [labels[level] for level in tables[name].levels]
        lines += [
            f"variable {names[name]} {{",
            f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};",
        ]
        lines += ["}"] if names[name] == name else [f"  property label = {label} ;", "}"]
    for name, table in tables.items():
        rows = table.to_frame(unseen=True).to_numpy().tolist()
        given = f" | {', '.join(names[parent] for parent in table.parents)}" if table.parents else ""
        lines.append(f"probability ( {names[name]}{given} ) {{")
        for configuration, row in zip(product(*table.parents.values()), rows, strict=True):
            start = f"({', '.join(labels[level] for level in configuration)})" if given else "table"
            lines.append(f"  {start} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join([*lines, ""])


def _identifiers(names: Collection[str]) -> dict[str, str]:
    """Names as single words, for bnlearn's reader, that differ in more than case, for pgmpy's."""
    words = {name: re.sub(r"\W|(?:(?<=table)|(?<=default))(?=[eE\d])", "_", name) for name in names}
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: words[name] != name):
        while words[name].lower() in taken:
            words[name] += "_"
        taken.add(words[name].lower())
    return words
