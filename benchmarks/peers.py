"""Time paraos-dask beside other exact learners, on the cases of a reference table.

The reference is a CSV file with the columns data, variables, rows, type, score, max_parents, optimum and
fastest_peer. The last three may be blank. The table of a case is FOLDER/<data>.csv.

A peer is any command that can be called as

    COMMAND TABLE.csv discrete|continuous SCORE MAX_PARENTS|none

and prints `SCORE_VALUE SECONDS` as its last line, or exits with 64 if it does not support the case. The
value is a natural log, higher is better, with ess = 1 for BDeu. The seconds run from the peer's own data
file to the proven optimum, without format conversion or an interpreter's start-up. Scratch files belong
under TMPDIR, which is removed afterwards.

Peers run one at a time, the reference's fastest first, and each is stopped once it cannot beat the best
so far. A run that was stopped counts at its cap, ours too. The exit status is 1 if any check fails.
"""

import argparse
import csv
import json
import math
import os
import platform
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import psutil
from numba.core.event import install_timer

import paraos_dask

UNSUPPORTED = 64
START_UP_SECONDS = 3.0  # Added to a command's cap, for the work that a peer's own clock leaves out.
COLD_SHARE = 0.02  # A call that spends more of its time compiling or loading kernels is not warm.
REPEATS = 5
REPEAT_BUDGET_SECONDS = 3.0
RELATIVE_TOLERANCE = 1e-9
PEER_RELATIVE_TOLERANCE = 1e-6  # Some peers add in single precision.
NARROW = 32


@dataclass(frozen=True)
class Case:
    path: Path
    variables: int
    rows: int
    kind: str
    score: str
    max_parents: int | None
    optimum: Decimal | None
    fastest_peer: str

    @property
    def name(self) -> str:
        limit = "" if self.max_parents is None else f" max_parents={self.max_parents}"
        return f"{self.path.stem} {self.score}{limit}"


@dataclass(frozen=True)
class Run:
    """One program's result. Unless it is proven, `seconds` is the cap at which it was stopped."""

    seconds: float
    score: float | None = None
    proven: bool = False

    def __str__(self) -> str:
        return ("" if self.proven else ">") + figure(self.seconds)


@dataclass
class Result:
    case: Case
    ours: Run
    command: Run | None = None
    peers: dict[str, Run] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    @property
    def fastest(self) -> str | None:
        return min(self.peers, key=lambda n: (self.peers[n].seconds, not self.peers[n].proven), default=None)

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over ours, where at least one of the two finished."""
        if self.fastest is None:
            return None
        peer = self.peers[self.fastest]
        return peer.seconds / self.ours.seconds if peer.proven or self.ours.proven else None


def read_cases(reference: Path, folder: Path) -> list[Case]:
    with reference.open(newline="", encoding="utf-8") as file:
        return [
            Case(
                path=folder.resolve() / f"{row['data']}.csv",
                variables=int(row["variables"]),
                rows=int(row["rows"]),
                kind=row["type"],
                score=row["score"],
                max_parents=int(row["max_parents"]) if row["max_parents"] else None,
                optimum=Decimal(row["optimum"]) if row["optimum"] else None,
                fastest_peer=row["fastest_peer"],
            )
            for row in csv.DictReader(file)
        ]


def time_learn(case: Case, cap: float) -> Run:
    """The best of a few warm calls, or the only one of a slow case."""

    def call() -> Run:
        options = {"score": case.score, "max_parents": case.max_parents, case.kind: "all"}
        start = time.perf_counter()
        network = paraos_dask.learn(case.path, progress=False, time_limit=cap, **options)
        seconds = time.perf_counter() - start
        return Run(seconds if network.optimal else cap, network.score, network.optimal)

    compiling: list[float] = []
    with install_timer("numba:compiler_lock", compiling.append):
        runs = [call()]
    if sum(compiling) > COLD_SHARE * runs[0].seconds:
        runs = [call()]
    while runs[-1].proven and len(runs) < REPEATS and sum(r.seconds for r in runs) < REPEAT_BUDGET_SECONDS:
        runs.append(call())
    return min(runs, key=lambda run: (not run.proven, run.seconds))


def execute(command: Sequence[str], cap: float) -> subprocess.CompletedProcess[str] | None:
    """Run a command in a process group of its own, which ends with it. None if it outlasts the cap."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env={**os.environ, "TMPDIR": scratch},
            start_new_session=True,
        ) as process,
    ):
        try:
            output, errors = process.communicate(timeout=cap + START_UP_SECONDS)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def failure(done: subprocess.CompletedProcess[str]) -> ValueError:
    last_line = done.stderr.strip().rpartition("\n")[2]
    return ValueError(f"exit status {done.returncode}: {last_line}")


def time_command(case: Case, cap: float) -> Run:
    """The whole `paraos learn` command, start-up included."""
    command = [str(Path(sysconfig.get_path("scripts"), "paraos")), "learn", str(case.path)]
    command += ["--score", case.score, f"--{case.kind}", "all", "--quiet", "--json"]
    if case.max_parents is not None:
        command += ["--max-parents", str(case.max_parents)]
    start = time.perf_counter()
    done = execute(command, cap)
    seconds = time.perf_counter() - start
    if done is None:
        return Run(cap)
    if done.returncode:
        raise failure(done)
    network = json.loads(done.stdout)
    return Run(seconds, network["score"], network["optimal"])


def time_peer(command: Sequence[str], case: Case, cap: float) -> Run | None:
    """A peer's run by its own clock, or None if it does not support the case."""
    limit = "none" if case.max_parents is None else str(case.max_parents)
    done = execute([*command, str(case.path), case.kind, case.score, limit], cap)
    if done is None:
        return Run(cap)
    if done.returncode == UNSUPPORTED:
        return None
    if done.returncode:
        raise failure(done)
    last_line = done.stdout.strip().rpartition("\n")[2]
    with suppress(ValueError):
        score, seconds = map(float, last_line.split())
        if math.isfinite(score) and 0 < seconds < math.inf:
            return Run(seconds, score, proven=True)
    raise ValueError(f"its last line is {last_line!r}, not SCORE_VALUE SECONDS")


def check(result: Result) -> list[str]:
    """Hold every score against the reference's optimum or, where that is blank, the first proven one."""
    runs = [("paraos", result.ours, RELATIVE_TOLERANCE)]
    if result.command is not None:
        runs.append(("command", result.command, RELATIVE_TOLERANCE))
    runs += [(name, run, PEER_RELATIVE_TOLERANCE) for name, run in result.peers.items()]
    faults = [] if result.ours.proven else ["paraos stopped before the proof"]
    if result.case.optimum is not None:
        optimum = float(result.case.optimum)
        rounding = 10.0 ** int(result.case.optimum.as_tuple().exponent)
    elif proofs := [(run.score, slack) for _, run, slack in runs if run.proven and run.score is not None]:
        optimum, slack = proofs[0]
        rounding = abs(optimum) * slack
    else:
        return faults
    for name, run, slack in runs:
        if run.score is None or (not run.proven and run.score < optimum):
            continue
        if not math.isclose(run.score, optimum, rel_tol=slack, abs_tol=rounding):
            faults.append(f"{name} scored {run.score:.6f}, not {optimum:.6f}")
    return faults


def measure(case: Case, peers: dict[str, list[str]], options: argparse.Namespace) -> Result:
    """Run one case. A program that fails is recorded as a fault, and the others still run."""
    result = Result(case, Run(options.cap))
    try:
        result.ours = time_learn(case, options.cap)
        if options.whole_command:
            result.command = time_command(case, options.cap) if result.ours.proven else Run(options.cap)
    except ValueError as error:
        result.faults.append(f"paraos failed: {error}")
    names = sorted(peers, key=lambda name: name != case.fastest_peer)
    for name in names[:1] if options.fastest_only and case.fastest_peer in peers else names:
        cap = min([options.cap, *(run.seconds for run in result.peers.values())])
        try:
            if run := time_peer(peers[name], case, cap):
                result.peers[name] = run
        except ValueError as error:
            result.faults.append(f"{name} failed: {error}")
    result.faults += check(result)
    return result


def figure(value: float) -> str:
    """Three significant digits, with no exponent for large values."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(result: Result, whole_command: bool) -> dict[str, str]:
    case, name, ratio = result.case, result.fastest, result.ratio
    row = {"Case": case.name, "Variables": str(case.variables), "Rows": str(case.rows)}
    row["Warm call (s)"] = str(result.ours)
    if whole_command:
        row["Command (s)"] = str(result.command or "")
    row["Fastest peer"] = name or ""
    row["Peer (s)"] = str(result.peers[name]) if name else ""
    row["Ratio"] = ""
    if name and ratio is not None:
        sign = "<" if not result.ours.proven else "" if result.peers[name].proven else ">"
        row["Ratio"] = sign + figure(ratio)
    row["Check"] = "; ".join(result.faults) or "ok"
    return row


def progress_line(result: Result) -> str:
    runs = {"paraos": result.ours, "command": result.command, **result.peers}
    times = ", ".join(f"{name} {run} s" for name, run in runs.items() if run)
    row = cells(result, whole_command=False)
    return (
        f"{row['Case']}: {times}; score {result.ours.score}; ratio {row['Ratio'] or 'none'}; {row['Check']}"
    )


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"Hardware: {model[1] if model else platform.machine()}, {psutil.cpu_count()} logical cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()}, "
        f"Python {platform.python_version()}."
    )


def report(results: Sequence[Result], whole_command: bool) -> str:
    rows = [cells(result, whole_command) for result in results]
    table = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    lines = ["| " + " | ".join(re.sub(r"([\\|*<`\[])", r"\\\1", c) for c in row) + " |" for row in table]
    lines += [
        "",
        "The ratio is the peer's time over the warm call's. A stopped run (>) counts at its cap.",
        "",
    ]
    for title, wide in ((f"At most {NARROW} variables", False), (f"Above {NARROW} variables", True)):
        group = [result for result in results if (result.case.variables > NARROW) == wide]
        if not group:
            continue
        line = f"- {title}: {sum(result.ours.proven for result in group)} of {len(group)} proven."
        if ratios := [result.ratio for result in group if result.ratio is not None]:
            mean = figure(statistics.geometric_mean(ratios))
            line += f" Ratio on {len(ratios)} of them: minimum {figure(min(ratios))}, geometric mean {mean}."
        lines.append(line)
    return "\n".join([*lines, "", hardware(), ""])


def parse_peer(text: str) -> tuple[str, list[str]]:
    name, _, rest = text.partition("=")
    command = shlex.split(rest)
    if not name or not command or not shutil.which(command[0]):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=COMMAND with a command that can be run")
    return name, command


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="the folder of tables")
    add("--reference", type=Path, metavar="CSV", help="the cases (default: FOLDER/../reference.csv)")
    add("--peer", type=parse_peer, action="append", default=[], metavar="NAME=COMMAND", help="repeatable")
    add("--fastest-only", action="store_true", help="where a case names one of the peers, run only that one")
    add("--cap", type=float, default=100.0, metavar="SECONDS", help="the limit of every run (default: 100)")
    add("--only", default="", metavar="REGEX", help="search in case names, such as 'zoo bdeu max_parents=3'")
    add("--variables", type=int, nargs=2, default=(0, math.inf), metavar=("MIN", "MAX"), help="inclusive")
    add("--whole-command", action="store_true", help="also time `paraos learn`, start-up included")
    add("--markdown", type=Path, metavar="FILE", help="also save the report, after every case")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_args(arguments)
    reference = options.reference or options.folder.resolve().parent / "reference.csv"
    try:
        cases = read_cases(reference, options.folder)
    except (OSError, LookupError, ValueError, ArithmeticError, TypeError) as error:
        parser.error(f"cannot read {reference}: {error!r}. See --help for its columns")
    low, high = options.variables
    try:
        cases = [c for c in cases if low <= c.variables <= high and re.search(options.only, c.name)]
    except re.error as error:
        parser.error(f"--only is not a regular expression: {error}")
    if not cases:
        parser.error(f"no case of {reference} matches --only and --variables")
    if absent := sorted({case.path.name for case in cases if not case.path.is_file()}):
        parser.error(f"{options.folder} lacks {', '.join(absent)}")
    if not 0 < options.cap < math.inf:
        parser.error("--cap must be a positive number of seconds")
    peers = dict(options.peer)
    if len(peers) < len(options.peer):
        parser.error("each --peer needs a name of its own")

    results = []
    for case in cases:
        results.append(measure(case, peers, options))
        print(progress_line(results[-1]), flush=True)
        if options.markdown:
            options.markdown.write_text(report(results, options.whole_command), encoding="utf-8")
    print("\n" + report(results, options.whole_command), end="")
    return int(any(result.faults for result in results))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwind, so that no peer is left running.
    sys.exit(main())
