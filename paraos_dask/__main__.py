"""`python -m paraos_dask` is the `paraos` command."""

from .cli import main

if __name__ == "__main__":
    main(prog_name="paraos")
