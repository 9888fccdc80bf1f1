"""A SIMULATION of the parallel efficiency on 8 to 1,024 workers. No cluster is run.

The job is BNRC on the paper's artificial data, about a day for one core. The engine's own driver plans
and merges every level, and is timed. Its tasks are replayed from measured costs. The assumptions:

- Workers are alike, have one thread each, are there from the start with their kernels loaded, and never fail.
- Block costs and counts come from a random sample of each level, walked for real and pooled over variables.
- The scheduler hands out tasks in order, one at a time, and each worker holds two. None is stolen. The
  scheduler's measured cost for a task does not grow with the number of workers.
- Each call to the store waits for the stated latency. Its bandwidth is shared evenly by a level's workers.
- The rounds of bounds run for real, but only on the candidates with few parents and those that the sample
  found. If they leave a sweep to do, it prunes nothing.
- Efficiency is the time of one core, with no scheduler or store, over the workers' total time.
"""

import sys
from collections.abc import Sequence
from typing import Any

from efficiency import scheduler_costs, table_for
from replay import Machine, Replay
from tables import Row, keep, make_parser, show
from workload import sample_workload, store_costs

from paraos_dask import cluster
from paraos_dask.options import request
from paraos_dask.scores.families import LocalScores

WORKERS = (8, 16, 32, 64, 128, 256, 512, 1024)
PAPER_VARIABLES = 32  # its largest run


def outcome(replay: Replay) -> Row:
    total = sum(replay.elapsed.values())
    return {
        "Workers": replay.workers,
        "Simulated time (s)": total,
        "Simulated efficiency": replay.useful / replay.workers / total,
        "Tasks": replay.tasks,
        **{
            f"{part.capitalize()} (s)": float(replay.elapsed[part]) for part in ("scores", "bounds", "orders")
        },
        "Driver alone (s)": replay.elapsed["driver"],
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = make_parser(__doc__)
    add = parser.add_argument
    add("--variables", type=int, default=38, help="default: 38")
    add("--latency", type=float, default=1.0, metavar="MS", help="of a call to the store (default: 1)")
    add("--bandwidth", type=float, default=20.0, metavar="GB/S", help="of the whole store (default: 20)")
    add("--link", type=float, default=1.0, metavar="GB/S", help="of one worker (default: 1)")
    options = parser.parse_args(arguments)
    variables, block_bits, parents, allowed = (
        (12, 6, 2, 0.02) if options.quick else (options.variables, None, 3, 3.0)
    )
    with cluster(2, quiet=True) as client:
        costs = scheduler_costs(client, 50 if options.quick else 1000) | store_costs()
    machine = Machine(costs, options.latency / 1e3, options.bandwidth * 1e9, options.link * 1e9)
    scores = LocalScores(request(table_for("bnrc", variables), {"score": "bnrc"}).problem)
    work = sample_workload(scores, block_bits, parents, allowed)
    print(f"Sampled: {work.scoring_seconds / 3600:.1f} hours of scoring", file=sys.stderr)

    rounds: dict[Any, Any] = {}
    rows = []
    for workers in WORKERS:
        replay = Replay(work, machine, workers, rounds).search(scores, block_bits)
        rows.append(outcome(replay))
    show(
        f"SIMULATION: BNRC on {variables} variables and 50 rows, {replay.useful / 3600:.1f} core hours. "
        f"Stated: a store of {options.bandwidth:g} GB/s in all, {options.link:g} GB/s for each worker and "
        f"{options.latency:g} ms a call. Measured: {1e3 * costs['scheduler']:.1f} ms of the scheduler's time "
        "for each task.",
        rows,
    )
    swept = min(variables, PAPER_VARIABLES)
    unpruned = [outcome(Replay(work, machine, n, rounds).unpruned(scores, swept)) for n in (8, 64, 256)]
    show(f"SIMULATION: the Q-phase alone on {swept} variables, if the bounds pruned nothing.", unpruned)
    stated = {name: getattr(options, name) for name in ("latency", "bandwidth", "link")}
    record = {"simulation": True, "variables": variables, "one_core_seconds": replay.useful, "costs": costs}
    keep("scaling", {**record, "stated": stated, "search": rows, "unpruned": unpruned}, options)


if __name__ == "__main__":
    main()
