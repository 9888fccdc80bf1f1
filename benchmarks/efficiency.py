"""The parallel efficiency of two worker processes against one, and what a task costs the scheduler.

Starting the cluster and compiling or loading the kernels are left out: each cluster first solves a small
table. Everything else in the call to `learn` counts. It needs two idle cores, and about six minutes.
"""

import statistics
import sys
import time
from collections.abc import Sequence
from typing import Any

import pandas as pd
from tables import Row, keep, make_parser, show

from paraos_dask import Network, cluster, learn, simulate
from paraos_dask.engine.run import start_run
from paraos_dask.engine.tasks import Task
from paraos_dask.options import request
from paraos_dask.scores.families import LocalScores

SEED = 1


def table_for(score: str, variables: int, rows: int = 50) -> pd.DataFrame:
    """The paper's artificial data, in tertiles for BDeu."""
    truth = simulate(variables, rows, seed=SEED)
    return truth.discrete if score == "bdeu" else truth.data


def _warm_up(data: pd.DataFrame, score: str) -> None:
    """Bring every kernel into this process: scoring, the rounds of bounds, and both kinds of block."""
    learn(data.iloc[:, :8], score, progress=False, threads=1, block_bits=6)
    learn(data.iloc[:, :22], score, progress=False, threads=1, max_parents=1, block_bits=20)


def timed_learn(data: pd.DataFrame, score: str, client: Any = None, **options: Any) -> tuple[float, Network]:
    """The wall time of a warm call, and its network."""
    _warm_up(data, score)
    if client is not None:
        client.run(_warm_up, data, score)
    start = time.perf_counter()
    network = learn(data, score, progress=False, client=client, **options)
    return time.perf_counter() - start, network


def scheduler_costs(client: Any, tasks: int) -> dict[str, float]:
    """Seconds that Dask adds, from levels of empty tasks sent as the engine sends them.

    `scheduler` is the processor time for each task in this process, which holds the scheduler and the
    driver. `worker` is how long each task holds up a worker, and `graph` the time for a level of one task.
    """
    problem, running, _ = request(table_for("bdeu", 3), {"client": client, "progress": False})
    with start_run(LocalScores(problem), running, "learn") as run:

        def level(size: int) -> tuple[float, float]:
            wall, processor = time.perf_counter(), time.process_time()
            run.level("empty", 0, [Task(f"E{i}", lambda *_: None, ()) for i in range(size)])
            return time.perf_counter() - wall, time.process_time() - processor

        graph = statistics.median(level(1)[0] for _ in range(9))
        wall, processor = level(tasks)
        return {"scheduler": processor / tasks, "worker": wall * run.place.cores() / tasks, "graph": graph}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--bnrc", type=int, default=24, metavar="VARIABLES", help="default: 24")
    parser.add_argument("--bdeu", type=int, default=32, metavar="VARIABLES", help="default: 32")
    options = parser.parse_args(arguments)
    jobs = {"bnrc": 9, "bdeu": 12} if options.quick else {"bnrc": options.bnrc, "bdeu": options.bdeu}
    runs = {}
    for workers in (1, 2):
        with cluster(workers, quiet=True) as client:
            for score, variables in jobs.items():
                runs[score, workers] = timed_learn(table_for(score, variables), score, client)
                print(f"{score} on {workers}: {runs[score, workers][0]:.1f} s", file=sys.stderr)
            costs = scheduler_costs(client, 50 if options.quick else 1000)

    rows: list[Row] = []
    for score, variables in jobs.items():
        (one, first), (two, second) = runs[score, 1], runs[score, 2]
        alone, busy = (
            n.report[["compute_seconds", "store_seconds"]].to_numpy().sum() for n in (first, second)
        )
        rows.append(
            {
                "Score": score,
                "Variables": variables,
                "One worker (s)": one,
                "Two workers (s)": two,
                "Efficiency": one / two / 2,
                "Share of time in tasks": busy / two / 2,
                "Task time, two over one": busy / alone,
                "Same edges": "yes" if first.edges == second.edges else "NO",
            }
        )
    show("Worker processes on 50 simulated rows. Cluster start and compilation are left out.", rows)
    print(
        f"An empty task costs the scheduler and driver {1e3 * costs['scheduler']:.2f} ms of processor time, "
        f"and a level of one task takes {1e3 * costs['graph']:.1f} ms.\n"
    )
    keep("efficiency", {"jobs": rows, "costs": costs}, options)
    return int(any(row["Same edges"] != "yes" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
