"""Exit statuses other than success."""

BAD_INPUT = 2
NOT_PROVEN = 3
INTERRUPTED = 130
