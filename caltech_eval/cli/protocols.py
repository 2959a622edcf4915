import click

from caltech_eval.benchmarks.registry import PROTOCOLS, find_protocol
from caltech_eval.cli.console import show
from caltech_eval.cli.shared_options import table_option
from caltech_eval.errors import InputError
from caltech_eval.output.listings import format_tables, protocol_table


@click.command()
@click.argument("names", nargs=-1)
@click.option("--formats", is_flag=True, help="List the file formats instead.")
@table_option
def command(names: tuple[str, ...], formats: bool, style: str) -> None:
    """List the protocols with their subsets. For those that are named, list all that --set takes.

    \b
    Example:
      caltech-eval protocols kaist kaist-python
    """
    if formats and names:
        raise InputError("Give the names of protocols or --formats, not both.")
    if formats:
        show(format_tables(), style)
    else:
        protocols = map(find_protocol, names or PROTOCOLS)
        show([protocol_table(one, every_setting=bool(names)) for one in protocols], style)
