"""A scheduler that someone else started."""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, Security

from .notices import say
from .signals import unwinding_on_signals


@contextmanager
def remote_cluster(address: str, quiet: bool = False) -> Iterator[Client]:
    """Connect with the TLS credentials in Dask's configuration. The cluster is left running."""
    say(f"Connecting to {address}.", quiet)
    with unwinding_on_signals(), _connect(address) as client:
        if client.dashboard_link:
            say(f"Dashboard: {client.dashboard_link}", quiet)
        yield client


def _connect(address: str) -> Client:
    remedy = (
        "A TLS scheduler needs a tls:// address, and distributed.comm.tls.ca-file, .client.cert and "
        ".client.key in Dask's configuration."
    )
    if not address.strip():
        raise ValueError("The scheduler's address is empty. Give one such as tls://node1:8786.")
    try:
        security = Security()
        if address.startswith("tls://") and not security.get_connection_args("client")["ssl_context"]:
            raise ValueError("no credentials are configured")
        return Client(address, security=security)
    except (OSError, RuntimeError, ValueError) as error:
        raise ValueError(
            f"Cannot connect to a Dask scheduler at {address}: {error}. Check that it is running. {remedy}"
        ) from error
