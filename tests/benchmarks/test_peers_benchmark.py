import shlex
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import psutil
import pytest

import paraos_dask

HEADER = "data,variables,rows,type,score,max_parents,optimum,fastest_peer\n"


@pytest.fixture(scope="module")
def peers(script):
    return script("peers")


@pytest.fixture
def case(peers, tmp_path):
    """A small table with a blank optimum, in a folder with its reference."""
    (tmp_path / "data").mkdir()
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(60, 3)), columns=["a", "b", "c"])
    table.assign(d=table.a ^ table.b).to_csv(tmp_path / "data" / "xor.csv", index=False)
    (tmp_path / "reference.csv").write_text(HEADER + "xor,4,60,discrete,bic,1,,named\n")
    return peers.read_cases(tmp_path / "reference.csv", tmp_path / "data")[0]


@pytest.fixture
def optimum(case):
    return paraos_dask.learn(case.path, discrete="all", max_parents=1, progress=False).score


def python(code):
    return [sys.executable, "-c", code]


def peer(name, code):
    return f"--peer={name}={shlex.join(python(code))}"


def test_a_peer_gets_the_case_and_reports_on_its_last_line(peers, case):
    code = f"import sys; assert sys.argv[1:] == {[str(case.path), 'discrete', 'bic', '1']}; print('a\\n-3 2')"
    assert peers.time_peer(python(code), case, 60) == peers.Run(2, -3, proven=True)
    assert peers.time_peer(python("raise SystemExit(64)"), case, 60) is None


@pytest.mark.parametrize(
    "code, message",
    [("raise SystemExit('broken')", "status 1: broken"), ("", "last line"), ("print('nan 1')", "last line")],
)
def test_a_broken_peer_is_reported(peers, case, code, message):
    with pytest.raises(ValueError, match=message):
        peers.time_peer(python(code), case, 60)


def test_a_stopped_peer_counts_at_its_cap_and_leaves_nothing(peers, case, tmp_path):
    note = tmp_path / "note"
    command = ["sh", "-c", f'sleep 600 & echo "$! $TMPDIR" > {shlex.quote(str(note))}; wait']
    assert peers.time_peer(command, case, 0.01) == peers.Run(0.01)
    child, scratch = note.read_text().strip().split(" ", 1)
    assert not (tmp_path / scratch).exists()
    if psutil.pid_exists(int(child)):
        process = psutil.Process(int(child))
        assert psutil.wait_procs([process], timeout=5)[0] or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    "published, score, agrees",
    [
        ("-8135.3119", -8135.31194, True),
        ("-8135.3119", -8135.3122, False),
        ("-8135.311900000", -8135.31194, False),
        ("-8135.3119", -8135.0, False),
    ],
)
def test_scores_are_held_to_the_published_precision(peers, case, published, score, agrees):
    result = peers.Result(replace(case, optimum=Decimal(published)), peers.Run(1, score, proven=True))
    assert (not peers.check(result)) == agrees


def test_an_unproven_network_is_a_fault_and_may_not_beat_a_proof(peers, case):
    proof = {"other": peers.Run(1, -10, proven=True)}
    stopped = "paraos stopped before the proof"
    assert peers.check(peers.Result(case, peers.Run(9, -11), peers=proof)) == [stopped]
    assert len(peers.check(peers.Result(case, peers.Run(9, -9), peers=proof))) == 2


def test_the_summary_is_split_by_width_and_counts_losses(peers, case):
    def result(variables, ours, theirs):
        return peers.Result(replace(case, variables=variables), ours, peers={"a|b*": theirs})

    quick, stopped = peers.Run(1, -1, proven=True), peers.Run(100)
    results = [result(20, quick, replace(quick, seconds=4)), result(32, quick, stopped)]
    results += [result(33, stopped, quick), result(64, stopped, stopped)]
    text = peers.report(results, whole_command=False)
    assert "At most 32 variables: 2 of 2 proven. Ratio on 2 of them: minimum 4, geometric mean 20." in text
    assert "Above 32 variables: 0 of 2 proven. Ratio on 1 of them: minimum 0.01," in text
    assert r"| a\|b\* | >100 | >100 |" in text


def test_the_named_peer_runs_first_and_a_wrong_one_fails_the_run(peers, case, optimum, tmp_path, capsys):
    arguments = [str(case.path.parent), peer("wrong", "print(-1, 9)"), peer("named", f"print({optimum}, 5)")]
    assert peers.main(arguments) == 1
    assert "named 5 s, wrong 9 s" in capsys.readouterr().out

    saved = tmp_path / "report.md"
    assert peers.main([*arguments, "--fastest-only", "--whole-command", "--markdown", str(saved)]) == 0
    assert "| Command (s) |" in saved.read_text()
    assert "| named | 5 |" in saved.read_text()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--only", "zoo"], "no case"),
        (["--only", "("], "regular expression"),
        (["--variables", "5", "9"], "no case"),
        (["--cap", "0"], "positive"),
        (["--peer", "nameless"], "NAME=COMMAND"),
        ([peer("twice", ""), peer("twice", "")], "name of its own"),
        (["--reference", "absent.csv"], "cannot read"),
    ],
)
def test_bad_arguments_are_refused(peers, case, capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        peers.main([str(case.path.parent), *arguments])
    assert message in capsys.readouterr().err
