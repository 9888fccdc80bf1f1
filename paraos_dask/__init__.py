"""Provably optimal Bayesian network structure learning: Para-OS on Dask and Zarr."""

import importlib
from typing import TYPE_CHECKING, Any

from .version import __version__

if TYPE_CHECKING:
    from .api import (
        bootstrap,
        edge_posteriors,
        learn,
        plan,
        save_local_scores,
        score_network,
        simulate,
        status,
    )
    from .data.example import example
    from .engine.clusters import cluster
    from .estimator import ExactSearch as ExactSearch
    from .network.confidence import consensus, heat_map
    from .network.result import Network
    from .network.stored import load

# Each name is imported on first use, so that the command line starts at once.
_MODULES = {
    "api": ("learn", "plan", "save_local_scores", "score_network", "simulate", "status"),
    "confidence_api": ("bootstrap", "edge_posteriors"),
    "data.example": ("example",),
    "engine.clusters": ("cluster",),
    "estimator": ("ExactSearch",),
    "network.confidence": ("consensus", "heat_map"),
    "network.result": ("Network",),
    "network.stored": ("load",),
}

__all__ = [
    "Network",
    "__version__",
    "bootstrap",
    "cluster",
    "consensus",
    "edge_posteriors",
    "example",
    "heat_map",
    "learn",
    "load",
    "plan",
    "save_local_scores",
    "score_network",
    "simulate",
    "status",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [name for names in _MODULES.values() for name in names]
