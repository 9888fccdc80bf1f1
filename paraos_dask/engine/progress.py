"""The progress bar. It appears only once a job has lasted a moment, so quick jobs pay nothing for it."""

import sys
import time
from typing import Any

_DELAY_SECONDS = 0.5
_LOG_SECONDS = 30.0  # between updates when the output is a file
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


class Progress:
    """The driver sets the numbers; the watchdog thread draws them."""

    def __init__(self, shown: bool) -> None:
        self._shown, self._bar = shown, None
        self._interactive = shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._next_draw = time.monotonic() + _DELAY_SECONDS
        self.begin("Starting", 1.0)

    def begin(self, label: str, total: float) -> None:
        """Start a stage of `total` units of work, with a time estimate of its own."""
        self.label, self.done, self._total, self._since = label, 0.0, total, time.time()

    def draw(self) -> None:
        if not self._shown or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + (0.2 if self._interactive else _LOG_SECONDS)
        from tqdm import tqdm  # text in notebooks too: a widget that closes short of 100% stays, in red

        share = min(self.done / (self._total or 1.0), 1.0)
        if not self._interactive:
            line = tqdm.format_meter(
                share, 1.0, time.time() - self._since, prefix=self.label, bar_format=_FORMAT
            )
            print(line, file=sys.stderr, flush=True)
            return
        bar: Any = self._bar or tqdm(total=1.0, desc=self.label, bar_format=_FORMAT, leave=False, smoothing=0)
        self._bar = bar
        bar.desc, bar.n, bar.start_t = self.label, share, self._since
        bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.clear()  # tqdm takes a bar whose start has moved for one never drawn, and leaves it
            self._bar.close()
