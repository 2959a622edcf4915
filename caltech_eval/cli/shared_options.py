"""Options that several commands have, besides those of `inputs`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import click
from click.core import ParameterSource

from caltech_eval.cli.console import WRITERS
from caltech_eval.errors import InputError
from caltech_eval.output.table_cells import DECIMALS, MOST_DECIMALS

Callback = Callable[..., Any]


class SectionedCommand(click.Command):
    """Its help begins with the few options that most users need, whose names are in `main`."""

    def __init__(
        self,
        *arguments: Any,
        main: Sequence[str],
        sections: Mapping[str, Sequence[click.Parameter]] | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(*arguments, **keywords)
        self.main_names = main
        self.sections = sections or {}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        parameters = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        by_name = {parameter.name: parameter for parameter in parameters}
        main = [by_name[name] for name in self.main_names]
        others = [parameter for parameter in parameters if parameter not in main]
        shared = [option for options in self.sections.values() for option in options]
        sections = {"Main options": main, "More options": [p for p in others if p not in shared]}
        for title, options in self.sections.items():
            sections[title] = [option for option in options if option in others]
        for title, options in sections.items():
            records = [option.get_help_record(ctx) for option in options]
            if any(records):
                with formatter.section(title):
                    formatter.write_dl([record for record in records if record])


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with fractions at full precision."
)
table_option = click.option(
    "--table",
    "style",
    type=click.Choice(list(WRITERS), case_sensitive=False),
    default="text",
    help="How to write tables.",
)
name_option = click.option(
    "--name", "names", multiple=True, help="What to call each detector, in their order."
)
decimals_option = click.option(
    "--decimals",
    type=click.IntRange(0, MOST_DECIMALS),
    default=DECIMALS,
    metavar="N",
    help=f"Of the scores; {DECIMALS} by default.",
)
force_option = click.option("--force", is_flag=True, help="Overwrite files of the same name.")


def baseline_options(function: Callback) -> Callback:
    every = click.option(
        "--baselines", is_flag=True, help="Add up to 15 published detectors that are comparable."
    )
    named = click.option(
        "--baseline",
        multiple=True,
        metavar="NAME",
        help='Add this published detector: RepLoss, or "RepLoss (input 1.3x)".',
    )
    return every(named(function))


def wanted_baselines(every: bool, named: tuple[str, ...]) -> tuple[str, ...] | None:
    return named if every or named else None


def _width(text: str) -> str | float:
    from caltech_eval.output.figure_options import COLUMN_WIDTHS  # only figures need it

    return text.lower() if text.lower() in COLUMN_WIDTHS else float(text)


def size_options(function: Callback) -> Callback:
    width = click.option(
        "--width", type=_width, metavar="WIDTH", help="In print: single, double or inches."
    )
    height = click.option(
        "--figure-height", type=float, metavar="INCHES", help="By default, what is needed."
    )
    return width(height(function))


def font_options(function: Callback) -> Callback:
    font = click.option(
        "--font", metavar="NAME", help="Such as STIXGeneral, which looks like Times."
    )
    size = click.option(
        "--font-size", type=float, metavar="POINTS", help="8 by default; at least 6."
    )
    return font(size(function))


def resampling_options(function: Callback) -> Callback:
    resamples = click.option(
        "--resamples",
        type=click.IntRange(1, 10**6),
        default=1000,
        metavar="N",
        help="Of the bootstrap; 1000 by default.",
    )
    seed = click.option(
        "--seed",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Of the bootstrap; 0 by default.",
    )
    return resamples(seed(function))


def refuse_given(names: Iterable[str], reason: str) -> None:
    """Stops if the user typed any of these options, which would have no effect."""
    ctx = click.get_current_context()
    for parameter in ctx.command.params:
        name = str(parameter.name)
        if name in names and ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{parameter.opts[-1]} has no effect {reason}.")


def pairs(texts: Iterable[str], flag: str, example: str) -> list[tuple[str, str]]:
    """The two sides of each NAME=VALUE."""
    found = []
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} {name} has no value. Write it as in {flag} {example}.")
        found.append((name, value))
    return found
