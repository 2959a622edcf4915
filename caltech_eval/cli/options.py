"""Options that several commands have, beside those of `inputs`."""

from collections.abc import Callable
from typing import Any

import click

Function = Callable[..., Any]

name_option = click.option("--name", "names", multiple=True, help="What to call each detector, in their order.")


def baseline_options(function: Function) -> Function:
    function = click.option("--baseline", multiple=True, metavar="NAME", help="Add only this published detector.")(
        function
    )
    return click.option("--baselines", is_flag=True, help="Add the published detectors that are comparable.")(function)


def resampling_options(function: Function) -> Function:
    seed = click.option(
        "--seed", type=click.IntRange(0), default=0, metavar="N", help="Of the bootstrap; 0 by default."
    )
    count = click.option(
        "--resamples", type=click.IntRange(1, 10**6), default=1000, metavar="N", help="1000 by default."
    )
    return count(seed(function))
