import click

from caltech_eval.cli.console import show, table_option
from caltech_eval.output.listings import format_tables, protocol_table
from caltech_eval.protocols.evaluation import PROTOCOLS, find_protocol


@click.command()
@click.argument("names", nargs=-1)
@click.option("--formats", is_flag=True, help="List the file formats instead.")
@table_option
def command(names: tuple[str, ...], formats: bool, style: str) -> None:
    """List every protocol with its subsets and rules. For protocols that are named, list every rule that --set takes.

    \b
    Example:
      caltech-eval protocols kaist kaist-python
    """
    tables = [protocol_table(find_protocol(name), every_rule=bool(names)) for name in names or PROTOCOLS]
    show(format_tables() if formats else tables, style)
