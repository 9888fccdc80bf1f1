"""How every cluster that we start differs from Dask's defaults."""

from typing import Any

LOOPBACK = "127.0.0.1"

# Dask's HTTP servers, one in the scheduler and one in each worker, ask for no credentials.
HTTP_ADDRESS = f"{LOOPBACK}:0"

# Pre-emption ends workers through no fault of their tasks; Dask blames a task after three deaths.
SCHEDULER_CONFIG: dict[str, Any] = {"distributed.scheduler.allowed-failures": 20}

# Blocks live in the store, so a worker has nothing to spill, and its resident size counts mapped
# pages that the kernel can take back. A paused worker would never resume.
WORKER_CONFIG: dict[str, Any] = {
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
    "distributed.worker.profile.enabled": False,
}

WORKER_ENVIRONMENT = {
    # A task has one core.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    # Dask's own trim threshold makes glibc map and unmap every block-sized array.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def worker_exports() -> list[str]:
    """Shell lines that give a batch job's workers these settings."""
    config = {
        "DASK_" + key.upper().replace(".", "__").replace("-", "_"): value
        for key, value in WORKER_CONFIG.items()
    }
    return [f"export {name}={value}" for name, value in (WORKER_ENVIRONMENT | config).items()]
