"""A small real table to try things on. Its credit is in wine.md, beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

EXAMPLE_PATH = Path(__file__).with_name("wine.csv")


def example() -> "pd.DataFrame":
    """Return UCI Wine (Forina and others): 178 wines, 13 measurements and the cultivar as text.

    >>> example().shape
    (178, 14)
    """
    import pandas as pd

    return pd.read_csv(EXAMPLE_PATH)
