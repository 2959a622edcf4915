import sys
from dataclasses import replace

import click

from caltech_eval.cli.console import echo, say, show
from caltech_eval.messages import counted
from caltech_eval.output.tables import attention_text
from caltech_eval.paper.build import build_paper


@click.command()
@click.argument("file", metavar="FILE.toml")
@click.option("-o", "--output", metavar="FOLDER", help="Without it, nothing is written.")
def command(file: str, output: str | None) -> None:
    """Build a paper's tables and figures, and check its claims. Exits with 1 if one fails.

    `caltech-eval demo --project FOLDER` writes an example to start from.

    \b
    Example:
      caltech-eval paper paper.toml -o out
    """
    warnings: list[str] = []
    paper = build_paper(file, output, say=say, warn=warnings.append)
    for name, table in paper.tables.items():
        show([replace(table, title=name, footnotes=())])
        echo()
    for claim in paper.claims:
        echo(claim)
    if output:
        say(f"Wrote {counted(len(paper.files), 'file')} into {output}.")
    failed = [f"{one.name}, {one.column}" for one in paper.claims if not one.reproduced]
    warnings += [f"The claim for {place} does not hold." for place in failed]
    if warnings:
        echo(f"\n{attention_text(warnings)}", err=True)
    sys.exit(0 if paper.reproduced else 1)
