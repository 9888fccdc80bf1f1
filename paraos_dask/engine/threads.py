"""Running level graphs on Dask's threaded scheduler, which opens no port."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dask.threaded

from .tasks import Call, Receipt, Site, Task


class Threads:
    """The default place to run: this process's own cores."""

    least_task_seconds = 0.01  # a task costs a few milliseconds of store calls

    def __init__(self, site: Site) -> None:
        self._site, self._pool = site, ThreadPoolExecutor(site.threads, "paraos")

    def cores(self) -> int:
        return self._site.threads

    def task_memory(self) -> int:
        return self._site.memory // self._site.threads

    def run(self, name: str, tasks: Sequence[Task], done: Callable[[int, Receipt], None]) -> None:
        """Run one graph, reporting each task as it ends. After a failure, no task is left running."""
        # Among independent tasks this scheduler starts with the greatest key.
        graph = {(name, len(tasks) - i): (Call(task), "site") for i, task in enumerate(tasks)}

        def after(key: tuple[str, int], receipt: Receipt, *_: Any) -> None:
            done(len(tasks) - key[1], receipt)

        try:
            dask.threaded.get(
                {"site": self._site, **graph},
                list(graph),
                pool=self._pool,
                callbacks=[(None, None, None, after, None)],
            )
        except BaseException:
            self._site.stop[0] = 1
            self._pool.shutdown()
            self._pool = ThreadPoolExecutor(self._site.threads, "paraos")
            raise

    def forget(self) -> None:
        """Nothing to do: the tasks share the driver's cache."""

    def close(self) -> None:
        self._pool.shutdown()
