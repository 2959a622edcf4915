"""A confusion result as tables and as JSON."""

from collections.abc import Iterator
from math import isnan

import msgspec

from caltech_eval.evaluation.confusion_matrix import ConfusionResult
from caltech_eval.messages import option
from caltech_eval.output.table_cells import Cell, Percent
from caltech_eval.output.tables import PrintedTable

_MOST_CLASSES_UNASKED = 40
_HEADINGS = {
    "true_positives": "TP",
    "false_positives": "FP",
    "false_negatives": "FN",
    "true_negatives": "TN",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "iou": "IoU",
    "roc_auc": "ROC area",
    "average_precision": "AP",
}
_WORDS = {"f1": "F1", "iou": "IoU", "roc": "ROC", "auc": "area", "fppw": "FPPW"}


def read_lines(result: ConfusionResult) -> list[str]:
    """Each decision on the input, with its reason and the option that changes it."""
    return [f"Read {one.value}: {one.reason} ({option(one.option)})." for one in result.decisions]


def confusion_tables(
    result: ConfusionResult, per_class: bool, only_one: bool
) -> list[PrintedTable]:
    """A CSV file holds only one table: the classes if they were asked for, or else the summary."""
    if only_one:
        return [_class_table(result) if per_class else _summary_table(result)]
    if per_class or len(result.classes) <= _MOST_CLASSES_UNASKED:
        return [_class_table(result), _summary_table(result)]
    return [_summary_table(result)]


def _summary_table(result: ConfusionResult) -> PrintedTable:
    rows: list[list[Cell]] = []
    for key, value in result.metrics.items():
        if key.startswith("top_") and isnan(value):  # the ranked list is shorter than k
            continue
        title = " ".join(_WORDS.get(word, word) for word in key.split("_"))
        rows.append([title, value if key == "kappa" else Percent(value)])
    notes = ["Values are in %, except kappa.", *result.notes, f"Signature: {result.signature}"]
    title = f"{result.protocol}: {result.matrix.sum():,} counted"
    return PrintedTable(["Metric", "Value"], rows, title, notes)


def _class_table(result: ConfusionResult) -> PrintedTable:
    rows = []
    for name, values in result.per_class.items():
        row: list[Cell] = [name]
        row += [Percent(value) if isinstance(value, float) else value for value in values.values()]
        rows.append(row)
    headings = [_HEADINGS[key] for key in result.per_class[result.classes[0]]]
    return PrintedTable(["Class", *headings], rows)


def confusion_json(result: ConfusionResult, name: str) -> Iterator[bytes]:
    """In parts, with a line for each row of the matrix, which may have 100 million cells."""
    entry = {
        "detector": name,
        "protocol": result.protocol.partition("|")[0],
        "subset": "all",
        "signature": result.signature,
        "metrics": result.metrics,
        "per_class": result.per_class,
        "counts": {"counted": int(result.matrix.sum())},
        "notes": result.notes,
        "decisions": [decision._asdict() for decision in result.decisions],
        "confusion_matrix": None,
    }
    text = msgspec.json.format(msgspec.json.encode({"results": [entry]}))
    before, _, after = text.rpartition(b"null")
    yield before + b"["
    for number, row in enumerate(result.matrix):
        yield (b",\n        " if number else b"\n        ") + msgspec.json.encode(row.tolist())
    yield b"\n      ]" + after + b"\n"
