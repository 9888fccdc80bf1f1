"""Write fresh samples of the standard networks of 35 to 64 variables, as cases for peers.py.

The tables go to FOLDER/data, with shuffled columns, and their cases to FOLDER/reference.csv, with blank
optima. The networks come from the bnlearn repository (Marco Scutari), as shipped in pgmpy's wheel.
"""

import argparse
import gzip
import zlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.readwrite import BIFReader
from pgmpy.sampling import BayesianModelSampling

NETWORKS = ("mildew", "alarm", "barley", "hailfinder")
ROWS = (500, 5000)


def load(name: str) -> DiscreteBayesianNetwork:
    """Read the wheel's own copy, since pgmpy's `load_model` needs the internet."""
    packed = files("pgmpy") / "utils" / "example_models" / f"{name}.bif.gz"
    return BIFReader(string=gzip.decompress(packed.read_bytes()).decode()).get_model()


def sample(model: DiscreteBayesianNetwork, rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Rows of integer codes, which every peer reads alike, in a random order of columns."""
    seed = int(random.integers(2**32))
    table = BayesianModelSampling(model).forward_sample(rows, seed=seed, show_progress=False, n_jobs=1)
    order = random.permutation(sorted(table.columns)).tolist()
    return pd.DataFrame({name: pd.factorize(table[name])[0] for name in order})


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS, help="default: all")
    parser.add_argument("--rows", nargs="+", type=int, default=ROWS, help="default: 500 5000")
    options = parser.parse_args(arguments)
    if options.seed < 0 or min(options.rows) < 1:
        parser.error("--seed must be at least 0, and --rows at least 1")
    if options.folder.is_file() or any(options.folder.glob("*")):
        parser.error(f"{options.folder} is in use; name a new or empty folder")

    data = options.folder / "data"
    data.mkdir(parents=True)
    cases = []
    for network in options.networks:
        model = load(network)
        for rows in options.rows:
            name = f"{network}{rows}"
            table = sample(model, rows, np.random.default_rng([options.seed, zlib.crc32(name.encode())]))
            table.to_csv(data / f"{name}.csv", index=False)
            cases.append({"data": name, "variables": table.shape[1], "rows": rows})
            print(f"{name}: {table.shape[1]} variables", flush=True)
    reference = pd.DataFrame(cases).assign(
        type="discrete", score="bic", max_parents="", optimum="", fastest_peer=""
    )
    reference.to_csv(options.folder / "reference.csv", index=False)


if __name__ == "__main__":
    main()
