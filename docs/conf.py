"""Sphinx's settings for the manual. Neither the build nor the site may use the network."""

import re

import click
from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from caltech_eval import __version__
from caltech_eval.cli import program

HELP_WIDTH = 88
TITLED_BLOCK = re.compile(r'^```(\w+) title="(.*?)"$', re.MULTILINE)

project = "caltech-eval"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
smartquotes = False  # it would make a dash of an option's two hyphens

default_role = "literal"  # the docstrings quote code as Markdown does
autodoc_typehints = "none"  # the docstrings give the types
autodoc_member_order = "bysource"
napoleon_use_ivar = True

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False


class CommandHelp(SphinxDirective):
    """A section for each command, with the text of its --help."""

    def run(self):
        root = click.Context(program, info_name=project, **program.context_settings)
        return [self.section(root, name) for name in program.list_commands(root)]

    def section(self, root, name):
        command = program.get_command(root, name)
        text = command.get_help(click.Context(command, root, name, terminal_width=HELP_WIDTH))
        title = nodes.title(text=name)
        return nodes.section(
            "", title, nodes.literal_block(text, text, language="text"), ids=[name]
        )


def show_file_names(app, page, source):
    """The title of a format's example is its file's name, which MyST would drop."""
    source[0] = TITLED_BLOCK.sub(r'```{code-block} \1\n:caption: "`\2`"', source[0])


def setup(app):
    app.add_directive("command-help", CommandHelp)
    app.connect("source-read", show_file_names)
