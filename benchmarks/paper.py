"""The experiments of Tamada, Imoto and Miyano (2011), Section 4, at sizes for two cores and four minutes.

Each setting runs once, in a new process, after its kernels have loaded, with the store in a folder. Score
and store times are summed over tasks and divided by the cores, like the paper's Sc and Cm. Memory is the
peak resident size, Python and its libraries included, summed over processes. For more than two workers
see scaling.py. The exit status is 1 if a check of Section 4.1 fails.
"""

import multiprocessing
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import hill_climbing
import psutil
from efficiency import table_for, timed_learn
from tables import Row, keep, make_parser, show

from paraos_dask import cluster, learn

THREADS = 2
MIB = 2**20


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """Samples of the resident bytes of this process and its children, for as long as the block lasts."""
    processes, ended = [psutil.Process(), *psutil.Process().children(recursive=True)], threading.Event()
    samples = [0]

    def watch() -> None:
        while not ended.wait(0.02):
            with suppress(psutil.Error):
                samples.append(sum(process.memory_info().rss for process in processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        ended.set()
        watcher.join()


def measure(score: str, variables: int, rows: int = 50, workers: int = 0, **options: Any) -> Row:
    data, cores = table_for(score, variables, rows), workers or THREADS
    with (
        tempfile.TemporaryDirectory() as store,
        cluster(workers, quiet=True) if workers else nullcontext() as client,
        peak_memory() as samples,
    ):
        threads = None if workers else THREADS
        seconds, network = timed_learn(data, score, client, store=store, threads=threads, **options)
    report = network.report
    return {
        "Total (s)": seconds,
        "Scores (s)": report.compute_seconds[report.phase == "scores"].sum() / cores,
        "Store (s)": report.store_seconds.sum() / cores,
        "Tasks": int(report.tasks.sum()),
        "Read (MiB)": report.bytes_read.sum() / MIB,
        "Written (MiB)": report.bytes_written.sum() / MIB,
        "Peak store (MiB)": report.store_bytes.max() / MIB,
        "Peak memory (MiB)": max(samples) / MIB,
    }


def series(title: str, setting: str, values: Sequence[int], isolated: bool, **fixed: Any) -> list[Row]:
    """One of the paper's figures: a run for each value of one setting."""
    rows, context = [], multiprocessing.get_context("spawn")
    for value in values:
        settings = {setting: value, **fixed}
        with ProcessPoolExecutor(1, context) if isolated else nullcontext() as pool:
            row = pool.submit(measure, **settings).result() if pool else measure(**settings)
        rows.append({setting.capitalize(): value, **row})
    show(f"{title}: " + ", ".join(f"{name} = {value}" for name, value in fixed.items()), rows)
    return rows


def agreement(cases: Sequence[tuple[str, int]]) -> list[Row]:
    """Section 4.1: the search over many blocks against the sequential one, which is a single block."""
    rows = []
    for score, variables in cases:
        data, high = table_for(score, variables), min(variables // 2, 7)
        single = learn(data, score, progress=False, threads=1, block_bits=variables)
        many = learn(data, score, progress=False, threads=THREADS, block_bits=variables - high, sigma=3)
        same = single.optimal and many.optimal and (single.edges, single.score) == (many.edges, many.score)
        rows.append(
            {
                "Score": score,
                "Variables": variables,
                "Blocks": 2**high,
                "Optimum": f"{single.score:.4f}",
                "Same network": "yes" if same else "NO",
            }
        )
    show("Many blocks on two threads against a single block on one, on 50 rows.", rows)
    return rows


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser(__doc__).parse_args(arguments)
    full = not options.quick
    if full:
        swept, shared, sizes, tall, rows = 23, 20, range(16, 23), 14, range(50, 401, 50)
        cases = [*(("bnrc", n) for n in (10, 14, 18)), *(("bdeu", n) for n in (14, 17, 20, 21, 22, 23))]
    else:
        swept, shared, sizes, tall, rows, cases = 10, 8, (6, 8), 6, (50, 100), [("bnrc", 7), ("bdeu", 9)]
    # σ acts on the sweep alone, so BDeu, which scores in a moment, shows it best.
    sweep = {"score": "bdeu", "variables": swept, "block_bits": swept - (9 if full else 5)}
    record = {
        "sigma": series("Figure 2", "sigma", range(1, 6), full, **sweep),
        "workers": series("Figure 3", "workers", (1, 2), full, score="bnrc", variables=shared),
        "variables": series("Figure 4", "variables", sizes, full, score="bnrc"),
        "rows": series("Figure 5", "rows", rows, full, score="bnrc", variables=tall),
        "agreement": agreement(cases),
        "hill_climbing": hill_climbing.compare(options.quick),
    }
    keep("paper", record, options)
    agreed = all(row["Same network"] == "yes" for row in record["agreement"])
    return int(not agreed or any(row["Beat the optimum"] for row in record["hill_climbing"]))


if __name__ == "__main__":
    sys.exit(main())
