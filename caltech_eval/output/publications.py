"""The lists of published scores and of published annotations."""

from collections.abc import Sequence
from typing import Any

from caltech_eval.output.table_cells import Cell
from caltech_eval.output.tables import PrintedTable
from caltech_eval.published.downloads import Catalogue
from caltech_eval.published.quoted_scores import Published, decimals_of

TRANSCRIBED = "A language model transcribed these. Check a score at its source before you cite it."
_STATUS = (
    "reproduced: this program gives that score from published detections. "
    "only read: it is copied from the source."
)


def published_table(scores: Sequence[Published]) -> PrintedTable:
    columns = ["Detector", "Year", "Venue", "Benchmark", "Annotations", "Subset", "Metric", "%"]
    rows: list[list[Cell]] = []
    for score in scores:
        benchmark, split, annotations = score.edition
        status = "reproduced" if score.reproduced else "only read"
        paper = [str(score.name), score.year, score.venue]
        measured = [f"{benchmark}-{split}", annotations, score.subset, score.metric]
        rows.append([*paper, *measured, str(score.percent), status, score.source, score.note])
    return PrintedTable(
        [*columns, "Status", "Source", "Note"], rows, footnotes=[_STATUS, TRANSCRIBED]
    )


def published_json(scores: Sequence[Published]) -> dict[str, Any]:
    results = [
        {
            **score.name._asdict(),
            "year": int(score.year) if score.year else None,
            "venue": score.venue or None,
            **score.edition._asdict(),
            "subset": score.subset,
            "metric": score.metric,
            "value": float(score.percent / 100),
            "percent": str(score.percent),
            "decimals": decimals_of(score.percent),
            "reproduced": score.reproduced,
            "source": score.source,
            "note": score.note,
        }
        for score in scores
    ]
    return {"results": results, "notes": [TRANSCRIBED]}


def catalogue_text(catalogue: Catalogue) -> str:
    parts = []
    for one in catalogue.downloads:
        text = f"{one.name}: {one.title}\n  {one.home_page}\n  Terms: {one.terms}"
        if one.detectors:
            text += f"\n  With --detections: {', '.join(each.name for each in one.detectors)}"
        parts.append(text)
    parts += [
        f"{one.name}: not downloaded by this program\n  {one.home_page}\n"
        f"  Terms: those of its owners, on that page. Get {one.ask_for} there."
        for one in catalogue.manual
    ]
    return "\n\n".join([*parts, "To download one: caltech-eval data NAME"])
