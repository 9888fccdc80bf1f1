"""What a learned network and a consensus have in common: a DAG that can be compared, exported and drawn."""

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from ..extras import MissingExtraError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from .pictures.canvas import Picture

Edge = tuple[str, str]

MOST_EDGES_INLINE = 250  # beyond this, a notebook shows the summary unless asked to draw


class Structure(ABC):
    """A directed acyclic graph over named variables."""

    parents: dict[str, tuple[str, ...]]

    @property
    def variables(self) -> list[str]:
        """Every variable, in the table's order."""
        return list(self.parents)

    @property
    def edges(self) -> list[Edge]:
        """Every edge, as (parent, child)."""
        return [(parent, child) for child, parents in self.parents.items() for parent in parents]

    @property
    @abstractmethod
    def undirected(self) -> tuple[Edge, ...]:
        """The edges whose direction is arbitrary. Pictures show them without an arrowhead."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """One line that says what this is."""

    @property
    @abstractmethod
    def measures(self) -> dict[str, dict[Edge, float]]:
        """The numbers that exports attach to edges, by name."""

    @property
    def weights(self) -> dict[Edge, float] | None:
        """How heavily to draw each edge, from 0 to 1, or None to draw all alike."""
        return None

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """The result as plain values that are valid JSON."""

    @property
    def adjacency(self) -> "pd.DataFrame":
        """A matrix that holds 1 where the row is a parent of the column."""
        import pandas as pd

        rows = [[int(parent in self.parents[child]) for child in self.parents] for parent in self.parents]
        return pd.DataFrame(rows, index=self.variables, columns=self.variables)

    def to_networkx(self) -> "nx.DiGraph":
        """The DAG. Each edge has its `strength`, and `directed` is false where its direction is arbitrary."""
        import networkx as nx

        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        loose, measures = set(self.undirected), self.measures
        for edge in self.edges:
            numbers = {name: values[edge] for name, values in measures.items() if edge in values}
            graph.add_edge(*edge, directed=edge not in loose, **numbers)
        return graph

    def model_string(self) -> str:
        """The DAG as R's bnlearn writes it, such as `[A][B][C|A:B]`."""
        from .formats import model_string

        return model_string(self)

    def draw(self, *, dag: bool = False, confidence: "pd.DataFrame | None" = None) -> "Picture":
        """A layered drawing, as a matplotlib figure.

        Args:
            dag: Put an arrowhead on every edge, also where the direction is arbitrary.
            confidence: Edge posteriors or a bootstrap table, to set the width of each edge.
        """
        from .confidence import edge_confidence
        from .pictures.drawing import draw

        weights = self.weights if confidence is None else edge_confidence(confidence, self.edges)
        return draw(self.variables, self.edges, () if dag else self.undirected, weights, self.caption)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the extension names. The file appears whole, or not at all."""
        from .files import save

        save(self, path)

    def _repr_svg_(self) -> str | None:
        if len(self.edges) > MOST_EDGES_INLINE:
            return None
        try:
            return self.draw()._repr_svg_()
        except MissingExtraError:
            return None
