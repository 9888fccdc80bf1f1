"""Temporary TLS credentials. Whoever reaches a Dask scheduler can run code as its owner."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import Security

CERTIFICATE, KEY = "certificate.pem", "key.pem"


@contextmanager
def credentials_folder(security: Security, parent: Path) -> Iterator[Path]:
    """Write the workers' certificate and key where only this user can read them, and remove them after."""
    try:
        temporary = tempfile.TemporaryDirectory(prefix=".paraos-tls-", dir=parent)
    except OSError as error:
        raise ValueError(
            f"Cannot write the workers' credentials in {parent}: {error.strerror}. Set "
            "shared-temp-directory in the cluster file to a folder that the compute nodes can see."
        ) from error
    with temporary as name:
        folder = Path(name).absolute()
        tls = security.get_tls_config_for_role("worker")
        for file, text in ((CERTIFICATE, tls["cert"]), (KEY, tls["key"])):
            (folder / file).touch(mode=0o600)
            (folder / file).write_text(text)
        yield folder


def worker_flags(folder: Path) -> list[str]:
    """The flags of `dask worker` for these credentials. The certificate is its own authority."""
    certificate, key = str(folder / CERTIFICATE), str(folder / KEY)
    return ["--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key]


def tls_config(security: Security) -> dict[str, Any]:
    """The same credentials as Dask configuration, held in memory."""
    config = {
        "distributed.comm.require-encryption": True,
        "distributed.comm.tls.ca-file": security.get_tls_config_for_role("client")["ca_file"],
    }
    for role in ("scheduler", "worker", "client"):
        for part in ("cert", "key"):
            config[f"distributed.comm.tls.{role}.{part}"] = security.get_tls_config_for_role(role)[part]
    return config
