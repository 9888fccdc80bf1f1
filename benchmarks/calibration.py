"""Are the edge posteriors calibrated? Draw networks and tables from the prior, and count.

Each draw takes a uniform order, each edge that fits it with the odds of the edge prior, and BDeu's Dirichlet
parameters. Among edges that get posterior p, a share p should then be true. The exit status is 1 if a row
of the table is more than four standard errors off.
"""

import argparse
import math
import sys

import numpy as np
import pandas as pd

from paraos_dask import edge_posteriors

LEVELS = ["a", "b", "c"]
ESS = 10.0
EDGE_PRIOR = -1.0
BINS = [0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.99, 1]


def draw(random: np.random.Generator, variables: int, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and its true edges by [parent, child]."""
    order, levels = random.permutation(variables), len(LEVELS)
    edges, codes = np.zeros((variables, variables), bool), np.zeros((variables, rows), int)
    for place, child in enumerate(order):
        parents = order[:place][random.random(place) < 1 / (1 + math.exp(-EDGE_PRIOR))]
        edges[parents, child] = True
        cells = levels ** np.arange(len(parents)) @ codes[parents]
        for cell in np.unique(cells):
            chances = random.dirichlet(np.full(levels, ESS / levels ** (len(parents) + 1)))
            codes[child, cells == cell] = random.choice(levels, (cells == cell).sum(), p=chances)
    return pd.DataFrame(
        {f"v{v}": pd.Categorical.from_codes(own, LEVELS) for v, own in enumerate(codes)}
    ), edges


def calibration(tables: int, variables: int, rows: int, seed: int) -> pd.DataFrame:
    """For each range of posteriors: the edges in it, their mean, the share that is true, and its error."""
    random, pairs, records = np.random.default_rng(seed), ~np.eye(variables, dtype=bool), []
    while len(records) < tables:
        frame, edges = draw(random, variables, rows)
        if frame.nunique().min() > 1:  # a constant column gets no edges; choosing by the data biases nothing
            found = edge_posteriors(frame, "bdeu", ess=ESS, edge_prior=EDGE_PRIOR, threads=1, progress=False)
            records.append(
                pd.DataFrame(
                    {"table": len(records), "posterior": found.to_numpy()[pairs], "true": edges[pairs]}
                )
            )
    edges = pd.concat(records, ignore_index=True)
    edges["range"] = pd.cut(edges["posterior"], BINS, include_lowest=True)
    edges["excess"] = edges["true"] - edges["posterior"]
    edges["variance"] = edges["posterior"] * (1 - edges["posterior"])
    summary = edges.groupby("range", observed=True).agg(
        edges=("true", "size"),
        posterior=("posterior", "mean"),
        true=("true", "mean"),
        variance=("variance", "sum"),
    )
    # Edges of one table are dependent, so the error comes from each table's total, where that is larger.
    by_table = edges.groupby(["range", "table"], observed=True)["excess"].sum() ** 2
    variance = np.maximum(by_table.groupby("range", observed=True).sum(), summary.pop("variance"))
    return summary.assign(error=np.sqrt(variance) / summary["edges"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("tables", 1000), ("variables", 8), ("rows", 30), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    summary = calibration(**vars(parser.parse_args()))
    print("| Posterior | Edges | Mean posterior | Share true | Standard error |\n|---|---|---|---|---|")
    for span, edges, *numbers in summary.itertuples():
        print(f"| {max(span.left, 0):g} to {span.right:g} | {edges:,} |", *(f"{x:.4f} |" for x in numbers))
    return int(((summary["true"] - summary["posterior"]).abs() > 4 * summary["error"]).any())


if __name__ == "__main__":
    sys.exit(main())
