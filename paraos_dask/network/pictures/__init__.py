"""Pictures, drawn with matplotlib alone. Importing any of them first checks for the plot extra."""

from ...extras import require

require("matplotlib", "plot")
