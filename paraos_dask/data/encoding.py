"""A column in the form that the scores take: float64 values, or uint16 codes and their levels."""

import unicodedata

import numpy as np

from .columns import Column
from .inference import number_advice
from .names import listed
from .options import Reading
from .raw import RawTable, spelled
from .table import MAX_LEVELS

Encoded = tuple[np.ndarray, tuple[str, ...]]

MISSING_LEVEL = "(missing)"
TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---", "\u200b\ufeff\u00ad")
EXACT = 2.0**53  # float64 tells whole numbers apart up to here


def as_numbers(column: Column, raw: RawTable) -> np.ndarray:
    """A float64 per row, NaN where it is missing."""
    if not column.is_numeric:
        if len(column.numbers) == 1:
            return np.zeros(len(column.per_row(column.numbers)))  # constant, whatever the word
        row = column.first_row(column.words)
        cell = column.cell(row)
        advice = number_advice(cell)
        if not len(column.distinct) and not any(map(str.isdigit, cell)):
            advice = f"Leave it out with drop=[{column.name!r}], or read it as discrete under score='bic'."
        raise ValueError(
            f"Column {column.name!r} must hold numbers, but has {cell!r} on {raw.place(row)}. {advice}"
        )
    _check_finite(column, raw)
    numbers = column.per_row(column.numbers)  # if the user holds these, they may change them later
    return np.require(numbers, np.float64, ["C", "W"]) if raw.from_file else np.array(numbers, np.float64)


def as_levels(column: Column, raw: RawTable, reading: Reading, verbatim: bool, notes: list[str]) -> Encoded:
    """Codes and levels: in a categorical's order, or numbers by size, or words by code point.

    "1" and "1.0" are one level, unless the column is to be taken `verbatim`.
    """
    if column.labels is None:
        _check_finite(column, raw)
        _check_count(column.name, len(column.distinct))
        levels = [spelled(number) for number in (column.distinct + column.distinct.dtype.type(0)).tolist()]
        entries = column.ranks()
    else:
        _check_count(column.name, len(column.labels) - int(column.absent.sum()))
        labels = column.labels
        present = np.flatnonzero(~column.absent).tolist()
        if column.declared:
            if len({labels[entry] for entry in present}) < len(present):
                raise ValueError(f"Column {column.name!r} has categories that read the same. Rename them.")
        elif column.is_numeric:
            _check_finite(column, raw)
            numbers = column.numbers.tolist()
            labels = _numeric_labels(column.name, labels, numbers, present, verbatim, notes)
            present.sort(key=lambda entry: (numbers[entry], labels[entry]))
        else:
            labels = _worded_labels(column, labels, present, reading, notes)
            present.sort(key=labels.__getitem__)
        codes: dict[str, int] = {}
        found = {entry: codes.setdefault(labels[entry], len(codes)) for entry in present}
        levels = list(codes)
        entries = np.array([found.get(entry, len(levels)) for entry in range(len(labels))])
    return _finish(column.name, column.per_row(entries.astype(np.uint16)), levels)


def as_quantiles(name: str, values: np.ndarray, bins: int, notes: list[str]) -> Encoded:
    """Cut into `bins` levels of about equal size. Equal values stay together, which may leave fewer."""
    present = values[~np.isnan(values)]
    low, high = present.min(), present.max()
    cuts = np.quantile(present, np.arange(1, bins) / bins, method="inverted_cdf")
    # A cut at the largest value would leave nothing above it, so it moves to the next value down.
    cuts = np.unique(np.minimum(cuts, present[present < high].max())) if low < high else cuts[:0]
    if 0 < len(cuts) < bins - 1:
        notes.append(f"Ties leave {name!r} with {len(cuts) + 1} bins, not {bins}.")
    ends = [spelled(end) for end in (float(low), *cuts.tolist(), float(high))]
    levels = [f"{'(' if at else '['}{ends[at]}, {ends[at + 1]}]" for at in range(len(ends) - 1)]
    codes = np.where(np.isnan(values), len(levels), np.searchsorted(cuts, values))
    return _finish(name, codes.astype(np.uint16), levels)


def _finish(name: str, codes: np.ndarray, levels: list[str]) -> Encoded:
    """Missing values have the code after the last level's: give them their level."""
    if codes.max() == len(levels):
        label = MISSING_LEVEL
        while label in levels:
            label = f"({label})"
        levels = [*levels, label]
        _check_count(name, len(levels))
    return codes, tuple(levels)


def _numeric_labels(
    name: str, labels: list[str], numbers: list[float], present: list[int], verbatim: bool, notes: list[str]
) -> list[str]:
    spellings: dict[float, set[str]] = {}
    for entry in present:
        spellings.setdefault(numbers[entry], set()).add(labels[entry])
    if any(abs(number) >= EXACT for number in spellings):
        return labels
    if clash := next((sorted(texts) for texts in spellings.values() if len(texts) > 1), None):
        if verbatim:
            notes.append(f"Kept {listed(clash)} apart in {name!r}, since it is named in discrete=.")
            return labels
        notes.append(
            f"Took {listed(clash)} in {name!r} for one level. To keep them apart, name it in discrete=."
        )
    chosen = {}
    for number, texts in spellings.items():
        text = min(texts)
        chosen[number] = (
            text if len(texts) == 1 and text.isascii() and text.isdigit() else spelled(number + 0.0)
        )
    return [chosen.get(number, "") for number in numbers]


def _worded_labels(
    column: Column, labels: list[str], present: list[int], reading: Reading, notes: list[str]
) -> list[str]:
    words = {labels[entry] for entry in present}
    if len(words) < len(present):
        notes.append(f"Merged levels of {column.name!r} that differ only in stray spaces or Unicode form.")
    spellings: dict[str, list[str]] = {}
    for word in sorted(words):
        spellings.setdefault(_folded(word), []).append(word)
    clash = next((group for group in spellings.values() if len(group) > 1), None)
    if clash is None or reading.case == "keep":
        return labels
    if reading.case == "error":
        raise ValueError(
            f"Column {column.name!r} has levels that differ only in case or typography: {listed(clash)}. "
            "Pass case='keep' if they are different, as genotypes are, or case='fold' if they are the same."
        )
    notes.append(
        f"Merged levels of {column.name!r} that differ only in case or typography, such as {listed(clash)}."
    )
    return [spellings.get(_folded(label), [""])[0] for label in labels]


def _folded(word: str) -> str:
    """The word without its case, full-width letters, curly quotes, doubled spaces or final full stop."""
    plain = unicodedata.normalize("NFKC", word).casefold().translate(TYPOGRAPHY)
    return " ".join(plain.split()).removesuffix(".")


def _check_finite(column: Column, raw: RawTable) -> None:
    if (infinite := np.isinf(column.numbers)).any():
        raise ValueError(
            f"Column {column.name!r} has an infinite value on {raw.place(column.first_row(infinite))}. "
            "Correct it, or pass na=['inf', '-inf'] to count it as missing."
        )


def _check_count(name: str, levels: int) -> None:
    if levels > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} has {levels:,} levels, and the limit is {MAX_LEVELS:,}. "
            "Merge levels, cut it into quantiles with bins=, or leave it out with drop=."
        )
