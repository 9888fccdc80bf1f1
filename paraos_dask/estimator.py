"""A scikit-learn style estimator with pgmpy's names, which drops in where `HillClimbSearch` stood."""

# ruff: noqa: E402 (the extra is checked before its modules are imported)

import warnings
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .extras import require

require("pgmpy.base", "pgmpy")

from pgmpy.base import DAG, PDAG
from pgmpy.metrics import get_metrics
from pgmpy.structure_score import BaseStructureScore
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .api import learn

# What pgmpy means by each name: its BDeu has an equivalent sample size of 10.
_PGMPY_SCORES: dict[str, dict[str, Any]] = {
    "bdeu": {"score": "bdeu", "discrete": "all", "ess": 10.0},
    "k2": {"score": "k2", "discrete": "all"},
    **{f"{name}-d": {"score": name, "discrete": "all"} for name in ("aic", "bic")},
    **{f"{name}-g": {"score": name, "continuous": "all"} for name in ("aic", "bic")},
    **{f"{name}-cg": {"score": name} for name in ("aic", "bic")},
}
_CLIMBING = ("start_dag", "tabu_length", "epsilon", "max_iter")


class ExactSearch(BaseEstimator):
    """Learn the provably best network.

    Args:
        scoring_method: Whatever `learn` takes as its score, one of pgmpy's names (`bic-d`, `bic-g`, `bic-cg`,
            the same for `aic`, `k2` and `bdeu`), or pgmpy's object for one of those. The default is BIC.
        max_indegree: The most parents that a variable may have.
        expert_knowledge: A pgmpy `ExpertKnowledge`.
        return_type: "pdag" for the equivalence class, or "dag".
        options: Further keywords for `learn`, such as `client` or `time_limit`.
        start_dag, tabu_length, epsilon, max_iter: These steer a climb, so they have no effect here.

    Attributes:
        causal_graph_: A pgmpy `PDAG` or `DAG`, whose nodes are the table's own column labels.
        adjacency_matrix_: 1 from a row to a column. An undirected edge has a 1 both ways.
        network_: The full result of `learn`.
    """

    def __init__(
        self,
        scoring_method: Any = None,
        start_dag: Any = None,
        tabu_length: int | None = None,
        max_indegree: int | None = None,
        expert_knowledge: Any = None,
        return_type: str = "pdag",
        epsilon: float | None = None,
        max_iter: int | None = None,
        show_progress: bool = True,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.scoring_method = scoring_method
        self.start_dag = start_dag
        self.tabu_length = tabu_length
        self.max_indegree = max_indegree
        self.expert_knowledge = expert_knowledge
        self.return_type = return_type
        self.epsilon = epsilon
        self.max_iter = max_iter
        self.show_progress = show_progress
        self.options = options

    def fit(self, X: Any, y: None = None) -> "ExactSearch":
        """Learn from a DataFrame, or from an array, whose columns are then named x0, x1 and so on."""
        kind = str(self.return_type).lower()
        if kind not in ("dag", "pdag", "cpdag"):
            raise ValueError(f"return_type must be 'dag' or 'pdag', not {self.return_type!r}.")
        if unused := [name for name in _CLIMBING if getattr(self, name) is not None]:
            warnings.warn(f"An exact search has no use for {', '.join(unused)}.", stacklevel=2)
        frame = _as_frame(X)
        network = learn(frame, **self._options())
        if not network.optimal:
            warnings.warn(f"{network.caption}. {network.advice}", stacklevel=2)

        labels = {str(label).strip(): label for label in frame.columns} | {str(c): c for c in frame.columns}

        def labelled(edges: Any) -> list[tuple[Hashable, Hashable]]:
            return [(labels.get(parent, parent), labels.get(child, child)) for parent, child in edges]

        if kind == "dag":
            graph = DAG(labelled(network.edges))
        else:
            graph = PDAG(labelled(network.cpdag.directed), labelled(network.cpdag.undirected))
        self.variables_ = [labels.get(name, name) for name in network.variables]
        graph.add_nodes_from(self.variables_)
        arrows = [[int(graph.has_edge(u, v)) for v in self.variables_] for u in self.variables_]
        self.network_, self.causal_graph_ = network, graph
        self.adjacency_matrix_ = pd.DataFrame(arrows, index=self.variables_, columns=self.variables_)
        self.n_features_in_ = frame.shape[1]
        self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        return self

    def score(self, X: Any = None, true_graph: Any = None, metric: Any = None) -> Any:
        """Judge `causal_graph_` by one of pgmpy's metrics, against data or against the true graph."""
        check_is_fitted(self, "causal_graph_")
        if (X is None) == (true_graph is None):
            raise ValueError("Give either X or true_graph.")
        if metric is None:
            needs = "requires_true_graph" if X is None else "requires_data"
            metric = get_metrics(is_default=True, **{needs: True})[0]()
        elif isinstance(metric, str):
            if not (found := get_metrics(name=metric)):
                raise ValueError(f"pgmpy has no metric named {metric!r}. See pgmpy.metrics.get_metrics().")
            metric = found[0]()
        if X is None:
            return metric.evaluate(true_causal_graph=true_graph, est_causal_graph=self.causal_graph_)
        return metric.evaluate(_as_frame(X), self.causal_graph_)

    def _options(self) -> dict[str, Any]:
        chosen: dict[str, Any] = {"max_parents": self.max_indegree}
        if (known := self.expert_knowledge) is not None:
            chosen |= {
                "required": list(known.required_edges) or None,
                "forbidden": list(known.forbidden_edges) or None,
                "allowed": list(known.search_space) or None,
                "tiers": [tier for tier in known.temporal_order if len(tier)] or None,
            }
        chosen = {name: value for name, value in chosen.items() if value is not None}
        extra = dict(self.options or {})
        if twice := [name for name in extra if name in chosen or (name == "score" and self.scoring_method)]:
            raise ValueError(f"options sets {twice[0]}, and so does another argument. Set it in one place.")
        return {"progress": self.show_progress, **_score_options(self.scoring_method), **chosen, **extra}


def _score_options(method: Any) -> dict[str, Any]:
    if not isinstance(method, BaseStructureScore):
        named = _PGMPY_SCORES.get(method.lower()) if isinstance(method, str) else None
        return named or {"score": "bic" if method is None else method}
    options = _PGMPY_SCORES.get(method.get_tag("name"))
    if options is None or not type(method).__module__.startswith("pgmpy."):
        raise ValueError(
            f"{type(method).__name__} is not among the built-in scores. Choose one of "
            f"{', '.join(_PGMPY_SCORES)}, or give a function, as learn() takes for its score."
        )
    return options | ({"ess": method.equivalent_sample_size} if "ess" in options else {})


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if np.ndim(data) != 2:
        raise ValueError("X must be a DataFrame or a 2-D array. To read a file, use learn().")
    return pd.DataFrame(data).add_prefix("x")
