"""What a cluster tells its user, on standard error."""

import getpass
import sys
from importlib.util import find_spec

from distributed import Client
from tqdm import tqdm

from .settings import LOOPBACK


def say(message: str, quiet: bool = False) -> None:
    """Print a line without breaking a progress bar."""
    if not quiet:
        tqdm.write(message, file=sys.stderr)


def has_dashboard() -> bool:
    """Whether the optional library that draws Dask's dashboard is installed."""
    return find_spec("bokeh") is not None


def dashboard_notice(client: Client, host: str | None = None) -> str:
    """The dashboard's link, with the tunnel that reaches it when the scheduler is on a cluster's host."""
    if not has_dashboard():
        return 'For a dashboard, run in your clone of paraos-dask: pip install ".[dashboard]"'
    port = client.scheduler_info()["services"]["dashboard"]
    link = f"Dashboard: http://{LOOPBACK}:{port}/status"
    if host is None:
        return link
    return f"{link}\nFrom your own machine: ssh -N -L {port}:{LOOPBACK}:{port} {getpass.getuser()}@{host}"
