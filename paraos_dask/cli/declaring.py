"""The means to declare a flag once, and to list it under a heading in each command that takes it."""

import csv
from collections import Counter, defaultdict
from typing import Any

import click


class Flag(click.Option):
    """An option with the heading that --help puts it under."""

    heading = "Options"


class Command(click.Command):
    """A command whose help has headings, and in which no flag overrides an earlier one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = self.make_parser(ctx).parse_args(list(args))[2]
        rest = super().parse_args(ctx, args)
        for flag, count in Counter(flags).items():
            if count > 1 and isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag):
                ctx.fail(f"{flag.opts[0]} is given {count} times, but takes one value. Keep one.")
        return rest

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "heading", Flag.heading)].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def group(heading: str, *flags: Flag) -> list[click.Parameter]:
    for flag in flags:
        flag.heading = heading
    return list(flags)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that the user gave. Defaults stand once, in the Python functions."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


class Listed(click.ParamType):
    """Items with commas between them. One that holds a comma goes in double quotes, as in CSV."""

    name = "A,B,..."

    def __init__(self, item: click.ParamType = click.STRING) -> None:
        self.item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[Any]:
        try:
            items = next(csv.reader([value], strict=True, skipinitialspace=True)) or [""]
        except csv.Error as error:
            self.fail(f"{value!r} is not a list with commas between its items: {error}.", param, ctx)
        return [self.item.convert(item, param, ctx) for item in items]


def _joined(ctx: click.Context, param: click.Parameter, lists: tuple[list[str], ...]) -> Any:
    names = [name for names in lists for name in names]
    return "all" if names == ["all"] else names or None


def names_flag(*declarations: str, help: str) -> Flag:
    """A flag that takes names with commas between them, and may be repeated."""
    return Flag(declarations, type=Listed(), multiple=True, callback=_joined, help=help)


def edge_flag(*declarations: str, help: str) -> Flag:
    return Flag(declarations, nargs=2, multiple=True, metavar="PARENT CHILD", help=f"{help} May be repeated.")


def switch(*declarations: str, help: str) -> Flag:
    return Flag(declarations, is_flag=True, default=None, help=help)


def output_flag(help: str) -> Flag:
    return Flag(["--output", "-o", "outputs"], metavar="FILE", multiple=True, help=f"{help} May be repeated.")
