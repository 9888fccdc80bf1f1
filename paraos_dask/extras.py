"""Optional dependencies, imported when first needed."""

from importlib import import_module
from types import ModuleType


class MissingExtraError(ValueError, ImportError):
    """The request needs a library that is not installed. Like any refused job, it is a ValueError."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise with the line that installs the extra that provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, which could not be imported ({error}). "
            f'In your clone of paraos-dask, run: pip install ".[{extra}]"'
        ) from error
