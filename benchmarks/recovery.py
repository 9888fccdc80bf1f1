"""How well each score's optimum recovers simulated nonlinear networks. Prints the table of docs/scores.md."""

import argparse
from collections import Counter
from collections.abc import Sequence

from paraos_dask import learn, simulate

SCORES = {"bnrc": "`bnrc`", "bic": "`bic` (linear)", "bge": "`bge` (linear)", "bdeu": "`bdeu` on tertiles"}
OUTCOMES = ("Right", "Reversed", "Missed", "False")


def recovery(score: str, variables: int, rows: int, networks: int) -> Counter[str]:
    """Edges by outcome, summed over the networks."""
    counts: Counter[str] = Counter()
    for seed in range(networks):
        truth = simulate(variables, rows, seed=seed)
        network = learn(truth.discrete if score == "bdeu" else truth.data, score, progress=False)
        result = network.compare(truth.edges, equivalence=False)
        edges = result.correct, result.misdirected, result.missing, result.extra
        counts.update(dict(zip(OUTCOMES, map(len, edges), strict=True)))
    return counts


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, default=10, help="default: 10")
    parser.add_argument("--rows", nargs="+", type=int, default=[50, 400], help="default: 50 400")
    parser.add_argument("--networks", type=int, default=20, help="default: 20")
    options = parser.parse_args(arguments)
    print("| Rows | Score |", " | ".join(OUTCOMES), "|\n|---:|---|" + "---:|" * len(OUTCOMES))
    for rows in options.rows:
        for score, label in SCORES.items():
            counts = recovery(score, options.variables, rows, options.networks)
            print(
                f"| {rows} | {label} |", " | ".join(str(counts[name]) for name in OUTCOMES), "|", flush=True
            )


if __name__ == "__main__":
    main()
