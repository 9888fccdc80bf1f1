"""How kernels are compiled: without the GIL, and once per machine."""

import functools
import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]+) import", re.MULTILINE)
_SETTINGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """A piece of a kernel. It cannot allocate, and so pays nothing for reference counts."""
    return cast(
        Function, numba.njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_SETTINGS)(function)
    )


def routine(function: Function) -> Function:
    """Like `inlined`, for a piece that is large, recursive or rarely run."""
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **_SETTINGS)(function))


def kernel(function: Function) -> Function:
    """A compiled function that Python calls, cached on disk.

    Numba neither locks its cache nor notices a change to an imported file, so each cache folder is
    locked here, and named after every source file that the kernel can reach.
    """
    folder = _cache_root() / _source_digest(Path(function.__code__.co_filename))
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, **_SETTINGS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    compile_or_load = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with global_compiler_lock, _machine_lock(), event.install_listener("numba:compile", _Announcer()):
            return compile_or_load(signature)

    dispatcher.compile = compile_alone
    return cast(Function, dispatcher)


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _announce()

    def on_end(self, _: event.Event) -> None:
        pass


@functools.cache
def _announce() -> None:
    logging.getLogger("paraos_dask").warning("Compiling kernels for this machine. Later runs reuse them.")


@functools.cache
def _machine_lock() -> FileLock:
    return FileLock(_cache_root() / "lock", thread_local=False)


@functools.cache
def _cache_root() -> Path:
    """The user's cache folder or, where that is read-only, a private one on this machine."""
    usual = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "paraos-dask"
    try:
        usual.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=usual).close()
        return usual
    except OSError:
        local = Path(tempfile.gettempdir()) / f"paraos-dask-{os.getuid()}"
        local.mkdir(mode=0o700, exist_ok=True)
        # The cache holds code, so a folder that someone else made or can write to is never used.
        status = local.lstat()
        private = status.st_uid == os.getuid() and not status.st_mode & 0o077
        return local if private else Path(tempfile.mkdtemp(prefix="paraos-dask-"))


@functools.cache
def _source_digest(path: Path) -> str:
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for dots, module in _RELATIVE_IMPORT.findall(source):
        imported = path.parents[len(dots) - 1].joinpath(*module.split(".")).with_suffix(".py")
        digest.update(_source_digest(imported).encode())
    return digest.hexdigest()[:16]
