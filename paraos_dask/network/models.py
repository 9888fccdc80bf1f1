"""Fitted parameters as a pgmpy model."""

from collections.abc import Mapping
from typing import Any

from ..extras import require
from .parameters import LinearModel, Parameters, ProbabilityTable


def to_pgmpy(parameters: Mapping[str, Parameters]) -> Any:
    models = require("pgmpy.models", "pgmpy")
    tables = [fit for fit in parameters.values() if isinstance(fit, ProbabilityTable)]
    lines = [fit for fit in parameters.values() if isinstance(fit, LinearModel)]
    if len(tables) == len(parameters):
        model, cpds = models.DiscreteBayesianNetwork(), [_tabular(table) for table in tables]
    elif len(lines) == len(parameters):
        model, cpds = models.LinearGaussianBayesianNetwork(), [_linear(line) for line in lines]
    else:
        raise ValueError(
            "pgmpy's fitted models are all discrete or all linear, and this network is mixed or has curves. "
            "Use to_networkx() for its structure, and parameters for its fit."
        )
    model.add_nodes_from(list(parameters))
    model.add_edges_from([(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:]])
    model.add_cpds(*cpds)
    return model


def _tabular(table: ProbabilityTable) -> Any:
    family = {table.variable: table.levels, **table.parents}
    return require("pgmpy.factors.discrete", "pgmpy").TabularCPD(
        table.variable,
        len(table.levels),
        table.to_frame(unseen=True).to_numpy().T,
        evidence=list(table.parents),
        evidence_card=[len(levels) for levels in table.parents.values()],
        state_names={name: list(levels) for name, levels in family.items()},
    )


def _linear(line: LinearModel) -> Any:
    return require("pgmpy.factors.continuous", "pgmpy").LinearGaussianCPD(
        line.variable, [line.intercept, *line.coefficients.values()], line.std, list(line.coefficients)
    )
