"""Kill the driver at random moments, resume from its store, and count the wrong answers.

At each kill point a new run gets SIGKILL. Half of the stores then have a file deleted, truncated or
changed by one bit. The run resumes with another number of threads, and must give the edges of a run that
was left alone. The exit status is 1 if any answer is wrong, or is an error.
"""

import argparse
import multiprocessing
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from multiprocessing.synchronize import Event
from pathlib import Path

from paraos_dask import Network, learn, simulate, status

_WARM_UP_VARIABLES = 16


def search(variables: int, store: Path | None, threads: int) -> Network:
    """Small blocks give every phase several levels and tasks."""
    table = simulate(variables, 50, seed=0).discrete
    options = {"block_bits": variables - 6, "sigma": 1, "progress": False}
    return learn(table, "bdeu", discrete="all", store=store, threads=threads, **options)


def driver(variables: int, store: Path, ready: Event) -> None:
    search(_WARM_UP_VARIABLES, None, 2)  # loads the kernels, so that the kills fall within the search
    ready.set()
    search(variables, store, 2)


def run_for(seconds: float | None, variables: int, store: Path) -> tuple[float, bool]:
    """How long a new driver searched, and whether it had to be killed."""
    context = multiprocessing.get_context("spawn")
    ready = context.Event()
    process = context.Process(target=driver, args=(variables, store, ready))
    process.start()
    while process.is_alive() and not ready.wait(0.1):
        pass
    start = time.perf_counter()
    process.join(seconds)
    process.kill()
    process.join()
    if process.exitcode not in (0, -signal.SIGKILL):
        sys.exit(f"The driver failed by itself, with status {process.exitcode}.")
    return time.perf_counter() - start, process.exitcode != 0


def damage(store: Path, chance: random.Random) -> None:
    path = chance.choice(sorted(store.glob("*/*")))
    data, harm = bytearray(path.read_bytes()), chance.choice(["delete", "truncate", "flip"])
    if harm == "delete" or not data:
        path.unlink()
    elif harm == "truncate":
        path.write_bytes(data[: chance.randrange(len(data))])
    else:
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(data)


def outcome(variables: int, store: Path, threads: int, expected: Network) -> str:
    try:
        network = search(variables, store, threads)
    except ValueError as error:
        print(error, file=sys.stderr)
        return "error"
    return "right" if network.optimal and network.edges == expected.edges else "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", nargs="?", type=int, default=100, help="how many kills (default: 100)")
    parser.add_argument("--variables", type=int, default=20, help="of the simulated table (default: 20)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, expected = random.Random(options.seed), search(options.variables, None, 1)
    with tempfile.TemporaryDirectory() as folder:
        whole = run_for(None, options.variables, Path(folder))[0]

    phases: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    while outcomes.total() < options.points:
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder)
            killed = run_for(chance.uniform(0, whole), options.variables, store)[1]
            state = status(store) if (store / "zarr.json").exists() else None
            if not killed or (state and state.finished):
                continue
            phases[state.stage.split(",")[0].lower() if state else "starting"] += 1
            if chance.random() < 0.5 and any(store.glob("*/*")):
                damage(store, chance)
            outcomes[outcome(options.variables, store, chance.choice([1, 3]), expected)] += 1
            print(f"{outcomes.total()} of {options.points}: {dict(outcomes)}", file=sys.stderr)
    print(f"Kill points: {options.points} ({', '.join(f'{n} {phase}' for phase, n in phases.items())})")
    print(f"Wrong answers: {outcomes['wrong']}\nErrors: {outcomes['error']}")
    return int(outcomes["right"] < options.points)


if __name__ == "__main__":
    sys.exit(main())
