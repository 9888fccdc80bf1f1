"""What the experiments share: flags, Markdown tables, and the stored results that the notebook plots."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from peers import figure, hardware

RESULTS = Path(__file__).resolve().parent / "results"
VERSION = 1

Row = dict[str, Any]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="toy sizes, stored only if --results is given")
    parser.add_argument("--results", type=Path, metavar="FOLDER", help="default: benchmarks/results")
    return parser


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return figure(value) if value >= 0 else f"{value:.2f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def show(title: str, rows: Sequence[Row]) -> None:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_cell, row.values()) for row in rows)]
    print(f"{title}\n", *("| " + " | ".join(line) + " |" for line in lines), "", sep="\n", flush=True)


def keep(name: str, record: dict[str, Any], options: argparse.Namespace) -> None:
    """Store one script's results, with the hardware that gave them."""
    print(hardware())
    if folder := options.results or (None if options.quick else RESULTS):
        folder.mkdir(parents=True, exist_ok=True)
        record = {"version": VERSION, "hardware": hardware(), "quick": options.quick, **record}
        rounded = json.loads(json.dumps(record), parse_float=lambda text: float(f"{float(text):.6g}"))
        (folder / f"{name}.json").write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")
