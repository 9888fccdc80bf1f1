"""Time the large cases, each as one command on two threads, with its peak memory.

A case is TABLE:SCORE, where TABLE is a file in FOLDER without ".csv", and may go on with
    :shuffled    the same table with its columns in another order, which must give the same score
    :fresh       a simulated table of the same shape, from another seed
    :alone       one thread
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
from confidence import measure
from peers import figure, hardware

from paraos_dask import simulate

CASES = (
    "insurance1000:bdeu insurance1000:bdeu:shuffled autos:bdeu autos:bdeu:shuffled "
    "paper27_discrete:bdeu paper27_discrete:bdeu:alone breast_cancer26:bic breast_cancer26:bic:alone "
    "paper32_discrete:bdeu paper32_discrete:bdeu:shuffled paper32_discrete:bdeu:fresh "
    "breast_cancer:bic breast_cancer:bic:shuffled paper36_discrete:bdeu paper23:bnrc paper27:bnrc"
)


def variant(path: Path, how: str, folder: Path) -> Path:
    if how not in ("shuffled", "fresh"):
        return path
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    if how == "fresh":
        simulated = simulate(frame.shape[1], len(frame), seed=1)
        frame = simulated.discrete if "discrete" in path.name else simulated.data
    frame.sample(frac=1, axis=1, random_state=1).to_csv(folder / path.name, index=False)
    return folder / path.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("cases", nargs="*", default=CASES.split(), metavar="CASE")
    options = parser.parse_args()
    print("| Case | Seconds | CPU seconds | Peak GB | Optimum |\n|---|---:|---:|---:|---:|")
    for case in options.cases:
        table, score, how = (*case.split(":"), "")[:3]
        with tempfile.TemporaryDirectory() as folder:
            path = variant(options.folder / f"{table}.csv", how, Path(folder))
            *costs, output = measure("learn", path, "--score", score, "--threads", 1 if how == "alone" else 2)
        print(
            f"| {case} | {' | '.join(map(figure, costs))} | {json.loads(output)['score']:.6f} |", flush=True
        )
    print(hardware())


if __name__ == "__main__":
    main()
