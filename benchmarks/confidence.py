"""Time the edge posteriors and the bootstrap on two cores, each as one command from data file to result.

The exit status is 1 if a case misses its target. The case of 27 variables takes minutes, and 17 GB of disk.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paraos_dask import simulate

CASES = ("posteriors", "bootstrap", "wide")


def measure(*arguments: object) -> tuple[float, float, float, bytes]:
    """Wall seconds, processor seconds, peak GB of the largest process, and the output of one command."""
    command = [sys.executable, "-m", "paraos_dask", *map(str, arguments), "--json", "--quiet"]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"Failed: {' '.join(command)}")
        output.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        return wall, usage.ru_utime + usage.ru_stime, peak, output.read()


def report(label: str, measured: tuple[float, float, float, bytes], target: str, met: bool) -> bool:
    wall, cpu, peak, _ = measured
    verdict = "met" if met else "MISSED"
    print(f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.2f} GB. Target {target}: {verdict}", flush=True)
    return met


def posteriors(data: Path) -> bool:
    arguments = "posteriors", data / "parkinsons.csv", "--score", "bdeu", "--threads", 2
    measured = min(measure(*arguments) for _ in range(2))  # the first may compile
    return report("Posteriors, parkinsons, BDeu", measured, "20 s", measured[0] <= 20)


def bootstrap(data: Path) -> bool:
    arguments = "bootstrap", data / "hepatitis.csv", "--score", "bic", "--replicates", 200
    alone, threads, workers = (
        measure(*arguments, *place) for place in (("--threads", 1), ("--threads", 2), ("--workers", 2))
    )
    label = "200 resamples, hepatitis, BIC"
    return all(
        [
            report(f"{label}, two threads", threads, "10 s", threads[0] <= 10),
            report(f"{label}, one thread", alone, "the same table", alone[3] == threads[3]),
            report(f"{label}, two workers", workers, "the same table", workers[3] == threads[3]),
        ]
    )


def wide(variables: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        simulate(variables, 200, seed=0).data.to_csv(path, index=False)
        measured = measure("posteriors", path, "--score", "bdeu", "--bins", 2, "--threads", 2)
    return report(f"Posteriors, {variables} variables, BDeu", measured, "16 GB", measured[2] <= 16)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with parkinsons.csv and hepatitis.csv")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--variables", type=int, default=27, help="of the wide case")
    options = parser.parse_args()
    cases = {
        "posteriors": lambda: posteriors(options.data),
        "bootstrap": lambda: bootstrap(options.data),
        "wide": lambda: wide(options.variables),
    }
    return sum(not cases[name]() for name in options.cases) > 0


if __name__ == "__main__":
    sys.exit(main())
