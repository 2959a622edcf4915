"""Tables for a notebook: as HTML, and as data frames. pandas is optional."""

import html
from collections.abc import Iterable, Mapping, Sequence
from math import isnan
from typing import Any

from caltech_eval.errors import needs_extra

_MOST_ROWS = 40


def data_frame(columns: Mapping[str, Any], index: Any = None) -> Any:
    with needs_extra("pandas", "A data frame"):
        import pandas

    return pandas.DataFrame(columns, index=index)


def html_table(
    caption: str, rows: Sequence[tuple[str, Mapping[str, float]]], notes: Iterable[str]
) -> str:
    """Each row has a name, and scores under their headings. The first has every heading."""
    headings = list(rows[0][1])
    cells = [[name, *(percent(scores.get(key)) for key in headings)] for name, scores in rows]
    return html_cells(caption, ["", *(f"{heading}, %" for heading in headings)], cells, notes)


def html_cells(
    caption: str,
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    notes: Iterable[str] = (),
) -> str:
    lines = [_html_row("th", headings), *(_html_row("td", row) for row in rows[:_MOST_ROWS])]
    if len(rows) > _MOST_ROWS:
        lines.append(_html_row("td", [f"and {len(rows) - _MOST_ROWS:,} more"]))
    table = f"<table><caption>{html.escape(caption)}</caption>{''.join(lines)}</table>"
    small_print = "<br>".join(map(html.escape, notes))
    # These classes keep MathJax from typesetting a name with dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}<small>{small_print}</small></div>'


class Page(str):
    """A whole web page. A notebook shows it in a frame, and does not print its text."""

    def __repr__(self) -> str:
        return f"<A web page of {len(self):,} characters, as a str>"

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{html.escape(self)}" width="100%" height="800"></iframe>'


def percent(value: float | None) -> str:
    if value is None:
        return ""
    return "n/a" if isnan(value) else f"{100 * value:.2f}"


def _html_row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(str(one))}</{tag}>" for one in cells) + "</tr>"
