"""Time reading and encoding beside pandas.read_csv alone.

The target for a large file is 1.5 times what pandas takes, plus a second. The exit status is 1 if a case
misses it. The small file shows the fixed cost.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from paraos_dask.data.reading import Reading, read_table

COLUMNS = 25


def cases(rows: int) -> Iterator[tuple[str, pd.DataFrame]]:
    random = np.random.default_rng(0)
    codes = random.integers(0, 4, (rows, COLUMNS))
    words = pd.DataFrame(np.array(["low", "medium", "high", "None"], dtype=object)[codes])
    numbers = pd.DataFrame(random.standard_normal((rows, COLUMNS)).round(6))
    yield "codes", pd.DataFrame(codes)
    yield "words", words
    yield "numbers", numbers
    yield "mixed", pd.concat([words.iloc[:, :12], numbers.iloc[:, 12:]], axis=1)
    yield "numbers with gaps", numbers.mask(random.random(numbers.shape) < 0.001)


def best(call: Callable[[], object], clock: Callable[[], float], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def compare(frame: pd.DataFrame, clock: Callable[[], float], repeats: int) -> tuple[float, float]:
    """The seconds that we and pandas take on the frame's CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        frame.add_prefix("v").to_csv(path, index=False)
        ours = best(partial(read_table, path, Reading(missing="drop"), "mixed"), clock, repeats)
        return ours, best(partial(pd.read_csv, path), clock, repeats)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter

    ours, theirs = compare(pd.DataFrame(np.random.default_rng(0).integers(0, 3, (100, 17))), clock, 50)
    print(f"100 x 17: {ours * 1e3:.2f} ms, pandas {theirs * 1e3:.2f} ms")
    print(f"{options.rows:,} x {COLUMNS}")
    missed = False
    for name, frame in cases(options.rows):
        ours, theirs = compare(frame, clock, options.repeats)
        target = 1.5 * theirs + 1
        missed |= ours > target
        print(
            f"{name}: {ours:.2f} s, pandas {theirs:.2f} s, target {target:.2f} s",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
