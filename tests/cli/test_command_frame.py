"""What all commands share: help, flags, refusals and exit statuses."""

import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from paraos_dask import api
from paraos_dask.cli import main, options
from paraos_dask.data.knowledge import Knowledge
from paraos_dask.data.problem import Scoring
from paraos_dask.data.reading import Reading
from paraos_dask.engine.running import Running
from paraos_dask.scores.registry import SCORES

CONFIGS = Path(__file__).resolve().parents[2] / "cluster_configs"


@pytest.mark.parametrize("command", [[], ["learn"]])
def test_help_imports_nothing_heavy(command):
    line = [sys.executable, "-X", "importtime", "-m", "paraos_dask", *command, "--help"]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, flags=re.MULTILINE))
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "numba", "dask", "distributed", "zarr", "scipy"}


@pytest.mark.parametrize("command", main.commands)
def test_every_command_has_help(paraos, command):
    assert f"Usage: paraos {command}" in paraos([command, "-h"]).stdout


def test_every_keyword_has_a_flag():
    keywords = {field.name for record in (Reading, Knowledge, Scoring, Running) for field in fields(record)}
    flags = {flag.name for flag in (*options.PROBLEM, *options.RUNNING)}
    assert keywords - flags == {"client", "progress"}
    assert flags - keywords == {"knowledge", "quiet"}


def test_help_lists_every_score(paraos):
    assert set(SCORES) <= set(re.findall(r"\w+", paraos("learn --help").stdout))


def test_only_the_given_flags_become_keywords(paraos, monkeypatch):
    def stop(data, **keywords):
        raise ValueError(json.dumps(keywords))

    monkeypatch.setattr(api, "learn", stop)
    line = """learn chain.csv --drop 'A,"x, y"' --drop B --discrete all --tier A,B --tier D --grid 1,2.5
        --max-parents 0 --forbid A B -q"""
    assert json.loads(paraos(line, 2).stderr.removeprefix("Error: ")) == {
        "drop": ["A", "x, y", "B"],
        "discrete": "all",
        "tiers": [["A", "B"], ["D"]],
        "grid": [1, 2.5],
        "max_parents": 0,
        "forbidden": [["A", "B"]],
        "progress": False,
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn", "--example"),
        ("learn chain.csv --example", "--example"),
        ("learn absent.csv", "absent.csv"),
        ("learn chain.csv --score best", "bdeu"),
        ("learn chain.csv --require A Z", "'Z'"),
        ("learn chain.csv --grid 1,x", "'x'"),
        ("learn chain.csv --drop '\"A'", "commas"),
        ("learn chain.csv --knowledge absent.toml", "absent.toml"),
        ("learn chain.csv --interventions A --interventions B", "--interventions is given 2 times"),
        ("learn chain.csv --max-parents 1 --max-parents=2", "--max-parents is given 2 times"),
        ("score chain.csv --network a.csv --network b.csv", "--network is given 2 times"),
        ("learn chain.csv --workers 0", "1 or more"),
        ("learn chain.csv --workers 2 --threads 2", "Choose one"),
        ("learn chain.csv --interface lo", "needs --mpi"),
        ("learn chain.csv --dry-run", "needs --cluster"),
        ("learn chain.csv --cluster absent.yaml", "absent.yaml"),
        ("posteriors chain.csv --threshold 0.8", "--consensus"),
        ("bootstrap chain.csv --consensus c.json --threshold 8", "from 0 to 1"),
        ("simulate --variables 0", "variables"),
        ("status absent", "absent"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(paraos, line, message):
    result = paraos(line, 2)
    assert message in result.stderr
    assert not result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn chain.csv -o network.xyz", ".graphml"),
        ("learn chain.csv -o absent/network.json", "no folder"),
        ("learn chain.csv -o ./chain.csv", "already reads"),
        ("learn --example -o network.bif", "BIF"),
        ("posteriors chain.csv -o table.json", ".csv"),
        ("bootstrap chain.csv -o same.csv --consensus same.csv", "already reads or writes"),
        ("scores chain.csv -o scores.txt", ".jkl"),
    ],
)
def test_outputs_are_checked_before_the_work(paraos, monkeypatch, line, message):
    functions = {"posteriors": "edge_posteriors", "scores": "save_local_scores"}
    command = line.split()[0]
    monkeypatch.setattr(api, functions.get(command, command), lambda *_, **__: pytest.fail("the work began"))
    assert message in paraos(line, 2).stderr


def test_knowledge_files_add_up(paraos):
    Path("a.toml").write_text('required = [["D", "A"]]\nmax_parents = 2')
    Path("b.toml").write_text('required = [["D", "B"]]')
    Path("c.toml").write_text("max_parents = 1")
    line = "learn chain.csv --json --knowledge a.toml --knowledge"
    edges = json.loads(paraos(f"{line} b.toml").stdout)["edges"]
    assert ["D", "A"] in edges and ["D", "B"] in edges
    assert "max_parents is set both in a.toml and in c.toml" in paraos(f"{line} c.toml", 2).stderr


def test_a_suggested_keyword_is_given_as_its_flag(paraos):
    Path("gaps.csv").write_text("A,B\nx,u\ny,\nx,v\n")
    assert "missing= is --missing" in paraos("learn gaps.csv", 2).stderr


def test_ctrl_c_exits_130(paraos, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "learn", interrupt)
    assert "Interrupted" in paraos("learn chain.csv", 130).stderr


def test_a_dry_run_prints_the_job_script_and_writes_nothing(paraos):
    result = paraos(["learn", "chain.csv", "--cluster", str(CONFIGS / "pbs.yaml"), "--dry-run"])
    assert result.stdout.startswith("#!/usr/bin/env bash\n\n#PBS")
    assert [path.name for path in Path().iterdir()] == ["chain.csv"]
