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
    lines = [_html_row("th", ["", *(f"{heading}, %" for heading in headings)])]
    for name, scores in rows[:_MOST_ROWS]:
        lines.append(_html_row("td", [name, *(_percent(scores.get(key)) for key in headings)]))
    if len(rows) > _MOST_ROWS:
        lines.append(_html_row("td", [f"and {len(rows) - _MOST_ROWS:,} more"]))
    table = f"<table><caption>{html.escape(caption)}</caption>{''.join(lines)}</table>"
    small_print = "<br>".join(map(html.escape, notes))
    # These classes keep MathJax from typesetting a name with dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}<small>{small_print}</small></div>'


def _percent(value: float | None) -> str:
    if value is None:
        return ""
    return "n/a" if isnan(value) else f"{100 * value:.2f}"


def _html_row(tag: str, texts: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"
