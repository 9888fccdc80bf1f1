"""Time each score through `learn`, against the slower of BIC and BDeu on the same table.

Then time BNRC on one simulated network, with few rows and with many. Compiling is left out.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paraos_dask import learn, simulate

DISCRETE = ("bic", "bdeu", "aic", "k2", "qnml", "fnml")
TABLES = {
    "hepatitis": DISCRETE,
    "nltcs": DISCRETE,
    "paper23_discrete": DISCRETE,
    "breast_cancer22": ("bic", "aic", "bge"),
    "clgaussian_test": ("bic", "aic"),
}


def seconds(data: Any, score: str, threads: int | None) -> tuple[float, float]:
    """Wall-clock and CPU time of the better of two calls, since the first may load kernels."""

    def call() -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        learn(data, score, threads=threads, progress=False)
        return time.perf_counter() - wall, time.process_time() - cpu

    return min(call(), call())


def report(table: str, times: dict[str, tuple[float, float]], against: Sequence[str]) -> None:
    unit = max(times[name][0] for name in against if name in times)
    for name, (wall, cpu) in times.items():
        print(f"| {table} | {name} | {wall:.2f} | {cpu:.2f} | {wall / unit:.1f} |", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the benchmark tables, as NAME.csv")
    parser.add_argument("--tables", nargs="*", choices=TABLES, default=list(TABLES), help="default: all")
    parser.add_argument("--variables", type=int, default=20, help="for BNRC; default: 20")
    parser.add_argument("--rows", nargs="+", type=int, default=[50, 400], help="for BNRC; default: 50 400")
    parser.add_argument("--threads", type=int, help="default: all cores")
    options = parser.parse_args(arguments)
    print("| Table | Score | Seconds | CPU seconds | Ratio |\n|---|---|---:|---:|---:|")
    for table in options.tables:
        path = options.folder / f"{table}.csv"
        report(table, {score: seconds(path, score, options.threads) for score in TABLES[table]}, DISCRETE[:2])
    times = {
        f"bnrc, {rows} rows": seconds(simulate(options.variables, rows).data, "bnrc", options.threads)
        for rows in options.rows
    }
    report(f"simulate({options.variables})", times, list(times)[:1])


if __name__ == "__main__":
    main()
