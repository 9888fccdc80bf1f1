import signal
import subprocess
import sys

import pytest

from .support import PATIENCE

SCRIPT = """
import signal, sys, time
from paraos_dask.engine.clusters.signals import unwinding_on_signals

number = int(sys.argv[1])
signal.signal(signal.SIGINT, signal.default_int_handler)

class Finalised:
    def __del__(self):
        signal.raise_signal(number)

try:
    with unwinding_on_signals():
        try:
            Finalised()
            time.sleep(60)
        finally:
            if number == signal.SIGTERM:
                signal.raise_signal(number)
            print("cleaned up")
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_lands_in_a_finaliser_still_unwinds(number):
    command = [sys.executable, "-c", SCRIPT, str(int(number))]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stdout, result.stderr) == (128 + number, "cleaned up\n", "")
