"""Block kernels for F and Q, and the bounds on them. NumPy and Numba only."""
