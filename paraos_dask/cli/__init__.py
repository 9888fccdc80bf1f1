"""The `paraos` command: argument parsing and printing.

Nothing here imports a numerical library until a command runs, so that `--help` answers at once.
"""

import re
import warnings
from typing import Any

import click

from ..version import __version__
from .confidence import bootstrap, posteriors
from .search import learn, plan, score, scores, status
from .simulation import simulate
from .statuses import BAD_INPUT, INTERRUPTED


class Commands(click.Group):
    """Turns refusals and Ctrl-C into a line of text and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (ValueError, OSError) as error:
            click.echo(f"Error: {error}{_as_flags(str(error))}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _as_flags(message: str) -> str:
    """Messages are worded for Python. Say which flag stands for each keyword that one suggests."""
    flags = {option.name: option.opts[0] for option in learn.params if isinstance(option, click.Option)}
    keywords = [word for word in dict.fromkeys(re.findall(r"\b(\w+)=", message)) if word in flags]
    pairs = ", ".join(f"{word}= is {flags[word]}" for word in keywords)
    return f"\nOn the command line, {pairs}." if pairs else ""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(
    cls=Commands,
    commands=[learn, score, plan, posteriors, bootstrap, simulate, status, scores],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 done, 2 bad input or a refused job, 3 stopped before the proof, 130 interrupted.",
)
@click.version_option(__version__, prog_name="paraos")
def main() -> None:
    """Learn the provably optimal Bayesian network of a table.

    \b
    paraos learn --example
    paraos learn data.csv --score bdeu -o network.svg
    """
