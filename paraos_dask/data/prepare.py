"""The way into this layer: from the user's data and options to what the search needs."""

from typing import Any

from .constraints import Constraints
from .knowledge import Knowledge, resolve
from .reading import Reading, is_constant, read_table
from .table import Kind, Table


def prepare(data: Any, reading: Reading, knowledge: Knowledge, kind: Kind) -> tuple[Table, Constraints]:
    """Read `data` for a score that accepts columns of this `kind`, and resolve the prior knowledge."""
    targets = knowledge.interventions if isinstance(knowledge.interventions, str) else None
    table = read_table(data, reading, kind, targets)
    constraints = resolve(knowledge, table)
    for edge in knowledge.required or ():
        for name in edge:
            if is_constant(table.columns[table.names.index(name)]):
                raise ValueError(
                    f"The edge {edge[0]!r} -> {edge[1]!r} is required, but {name!r} is constant, so it can "
                    "have no edges. Remove that edge."
                )
    return table, constraints
