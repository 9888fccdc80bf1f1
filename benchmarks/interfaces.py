"""Time every score, constraint, reader, export, picture and command, and rank the worst ratios.

Each case runs in Python and, where it searches, on two worker processes: on a small simulated table, on
ten times its rows and, where the table is discrete, on ten times its levels. Those calls are warm. As a
whole `paraos` command, start-up included, each case runs on the small table, and the commands on all three.
"""

import os
import re
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
from peers import execute, failure
from tables import Row, keep, make_parser, show

import paraos_dask as paraos
from paraos_dask.network.files import NETWORK_FORMATS, PICTURE_FORMATS
from paraos_dask.scores.registry import SCORES

SIZES = {"small": (1, 1), "10× rows": (10, 1), "10× levels": (1, 10)}
NOTICEABLE_SECONDS = 0.05  # ratios are taken against at least this
COMMAND_CAP_SECONDS = 300.0
PARAOS = str(Path(sysconfig.get_path("scripts"), "paraos"))


class Case(NamedTuple):
    name: str
    call: Callable[..., Any] | None  # takes `client` if it searches
    command: str = ""
    searches: bool = False
    levels: bool = True  # whether the number of levels matters


def write_tables(variables: int, rows: int, levels: int) -> dict[str, pd.DataFrame]:
    """One simulation as each type of table, also saved in the working folder, in every readable format."""
    continuous = paraos.simulate(variables, rows, seed=7).data
    discrete = continuous.apply(lambda column: "L" + pd.qcut(column, levels, labels=False).astype(str))
    tables = {
        "discrete": discrete,
        "continuous": continuous,
        "mixed": discrete.iloc[:, :3].join(continuous.iloc[:, 3:]),
        "perturbed": discrete.assign(target=np.resize(["-", "g01", "-", "g02"], rows)),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    discrete.to_csv("table.tsv", sep="\t", index=False)
    for suffix in ("csv", "csv.gz", "csv.bz2", "csv.xz"):
        discrete.to_csv(f"table.{suffix}", index=False)
    discrete.to_excel("table.xlsx", index=False)
    discrete.to_parquet("table.parquet")
    codes = discrete.apply(lambda column: pd.factorize(column)[0])
    pd.concat([codes.nunique().to_frame().T, codes]).to_csv("table.dat", sep=" ", index=False)
    paraos.save_local_scores(discrete, "table.jkl", progress=False)
    return tables


def own_score(child: str, parents: Sequence[str], data: pd.DataFrame) -> float:
    fit = data[list(parents)].corrwith(data[child]).abs().sum() if parents else 0.0
    return float(fit - 0.3 * len(parents) ** 2)


def searches(tables: dict[str, pd.DataFrame]) -> Iterator[Case]:
    """Scores, constraints and readers."""
    learn, names = partial(paraos.learn, progress=False), list(tables["discrete"])
    for score, forms in SCORES.items():
        for kind in (kind for kind, form in forms._asdict().items() if form):
            call, command = partial(learn, tables[kind], score), f"learn {kind}.csv --score {score}"
            yield Case(f"score {score}, {kind}", call, command, True, kind != "continuous")
    own = partial(learn, tables["continuous"], own_score, max_parents=1)
    yield Case("score own function", own, searches=True, levels=False)
    chain = list(pairwise(names))
    for option, value, flags in (
        ("max_parents", 2, "--max-parents 2"),
        ("required", chain[:1], "--require g01 g02"),
        ("forbidden", chain[:1], "--forbid g01 g02"),
        ("allowed", chain, " ".join(f"--allow {parent} {child}" for parent, child in chain)),
        ("tiers", [names[:3], names[3:]], f"--tier {','.join(names[:3])} --tier {','.join(names[3:])}"),
        ("edge_prior", -1.0, "--edge-prior=-1"),
        ("interventions", "target", "--interventions target"),
    ):
        kind = "perturbed" if option == "interventions" else "discrete"
        call = partial(learn, tables[kind], **{option: value})
        yield Case(f"constraint {option}", call, f"learn {kind}.csv {flags}", True)
    for path in sorted(Path().glob("table.*")):
        yield Case(f"read {path.name.removeprefix('table')}", partial(learn, path), f"learn {path}", True)
    yield Case("read array", partial(learn, tables["continuous"].to_numpy()), searches=True, levels=False)


def outputs(tables: dict[str, pd.DataFrame]) -> Iterator[Case]:
    """Exports and pictures. Under BDeu a network keeps its edges when the levels are many."""
    network = cache(partial(paraos.learn, tables["discrete"], "bdeu", max_parents=2, progress=False))
    curved = cache(partial(paraos.learn, tables["continuous"], "bnrc", max_parents=2, progress=False))
    posteriors = cache(partial(paraos.edge_posteriors, tables["discrete"], progress=False))
    for suffix in NETWORK_FORMATS:
        yield Case(
            f"{'picture' if suffix in PICTURE_FORMATS else 'export'} {suffix}",
            lambda suffix=suffix: network().save(f"out{suffix}"),
            f"learn discrete.csv --score bdeu --max-parents 2 -o out{suffix}",
        )
    yield Case("export networkx", lambda: network().to_networkx())
    yield Case("export pgmpy", lambda: network().to_pgmpy())
    yield Case("export and load", lambda: (network().save("out.json"), paraos.load("out.json")))
    yield Case("picture curves", lambda: curved().draw_curves().save("out.png"), levels=False)
    heat, agreed = "posteriors discrete.csv -o out.png", "posteriors discrete.csv --consensus out.svg"
    yield Case("picture heat map", lambda: paraos.heat_map(posteriors()).save("out.png"), heat)
    yield Case("picture consensus", lambda: paraos.consensus(posteriors()).save("out.svg"), agreed)


def commands(tables: dict[str, pd.DataFrame]) -> Iterator[Case]:
    data = tables["discrete"]
    rows, variables = data.shape
    paraos.learn(data, store="store", progress=False)
    for name, function, flags, options in (
        ("learn", paraos.learn, "", {}),
        ("scores", paraos.save_local_scores, "-o out.jkl", {"path": "out.jkl"}),
        ("posteriors", paraos.edge_posteriors, "", {}),
        ("bootstrap", paraos.bootstrap, "--replicates 20", {"replicates": 20}),
    ):
        call = partial(function, data, progress=False, **options)
        yield Case(f"command {name}", call, f"{name} discrete.csv {flags}", True)
    rescore = partial(paraos.score_network, data, [("g01", "g02")])
    yield Case("command score", rescore, "score discrete.csv --edge g01 g02")
    yield Case("command plan", partial(paraos.plan, data), "plan discrete.csv")
    yield Case("command status", partial(paraos.status, "store"), "status store", levels=False)
    drawing = f"simulate --variables {variables} --rows {rows}"
    yield Case("command simulate", partial(paraos.simulate, variables, rows), drawing, levels=False)
    yield Case("command --help", None, "--help", levels=False)
    yield Case("start two workers and learn", None, "learn discrete.csv --workers 2", levels=False)


def processor_clock() -> float:
    """The processor time of this process and of its children, living or ended."""
    living = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(os.times()[2:4]) + living


def run_command(command: str) -> None:
    done = execute([PARAOS, *command.split()], COMMAND_CAP_SECONDS)
    if done is not None and done.returncode:
        raise failure(done)


def time_case(case: Case, size: str, client: Any, clock: Callable[[], float]) -> dict[str, float]:
    def seconds(call: Callable[[], Any], repeats: int) -> float:
        times = []
        for _ in range(repeats):
            start = clock()
            call()
            times.append(clock() - start)
        return min(times)

    # The small table comes first, so only there can a call be cold. Outputs learn on their first call.
    times, repeats = {}, 2 if size == "small" or not case.searches else 1
    if case.call:
        local = partial(case.call, threads=2) if case.searches else case.call
        times[f"Python, {size}"] = seconds(local, repeats)
    if case.call and case.searches:
        times[f"Cluster, {size}"] = seconds(partial(case.call, client=client), repeats + (size == "small"))
    if case.command and (size == "small" or (case.call and case.name.startswith("command"))):
        times[f"Command, {size}"] = seconds(partial(run_command, case.command), 1)
    return times


def worst_ratios(rows: list[Row]) -> list[Row]:
    """Each larger table against the small one, and each other interface against the best of its kind."""
    ratios = []
    start_up = min((row["Command, small"] for row in rows if row["Case"] == "command learn"), default=None)
    for row in rows:
        for column, seconds in list(row.items())[1:]:
            interface, size = column.split(", ")
            against = f"{interface}, small" if size != "small" else "Python, small"
            base = row[against]
            if column == "Command, small":
                against, base = "a plain `paraos learn`", start_up
            if seconds and base and column != against:
                ratio = seconds / max(base, NOTICEABLE_SECONDS)
                ratios.append(
                    {
                        "Case": row["Case"],
                        "Run": column,
                        "Seconds": seconds,
                        "Against": against,
                        "Ratio": ratio,
                    }
                )
    return sorted(ratios, key=lambda ratio: -ratio["Ratio"])[:12]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="search in case names")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a machine that is busy")
    options = parser.parse_args(arguments)
    variables, rows, levels = (5, 100, 2) if options.quick else (10, 500, 3)
    clock = processor_clock if options.cpu else time.perf_counter
    columns = [f"{interface}, {size}" for interface in ("Python", "Cluster", "Command") for size in SIZES]
    results: dict[str, Row] = {}
    with paraos.cluster(2, quiet=True) as client:
        for size, (taller, finer) in SIZES.items():
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                tables = write_tables(variables, rows * taller, levels * finer)
                for case in (*searches(tables), *outputs(tables), *commands(tables)):
                    if options.only.search(case.name) and (case.levels or finer == 1):
                        row = results.setdefault(case.name, {"Case": case.name, **dict.fromkeys(columns)})
                        row.update(time_case(case, size, client, clock))
                        print(case.name, size, file=sys.stderr)
    if not results:
        parser.error("no case matches --only")
    unit, table = "processor seconds" if options.cpu else "seconds", list(results.values())
    show(f"In {unit}. The small table has {variables} variables, {rows} rows and {levels} levels.", table)
    if worst := worst_ratios(table):
        show(f"The worst ratios, against at least {NOTICEABLE_SECONDS} s.", worst)
    keep("interfaces", {"unit": unit, "cases": table}, options)


if __name__ == "__main__":
    main()
