"""The combinatorics of the paper: subsets, their indices and their owners."""
