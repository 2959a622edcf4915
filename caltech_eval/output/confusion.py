"""A confusion result as tables and as JSON."""

from math import isnan
from typing import Any

from caltech_eval.output.tables import Cell, Percent, Table
from caltech_eval.protocols.confusion import ConfusionResult

_HEADINGS = {"true_positives": "TP", "false_positives": "FP", "false_negatives": "FN", "true_negatives": "TN"}
_HEADINGS |= {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "iou": "IoU",
    "roc_auc": "ROC area",
    "average_precision": "AP",
}
_WORDS = {"f1": "F1", "iou": "IoU", "roc": "ROC", "auc": "area", "fppw": "FPPW"}


def confusion_tables(result: ConfusionResult, per_class: bool) -> list[Table]:
    overall: list[list[Cell]] = [
        [" ".join(_WORDS.get(word, word) for word in key.split("_")), value if key == "kappa" else Percent(value)]
        for key, value in result.metrics.items()
        if not (isnan(value) and key.startswith("top_"))
    ]
    notes = ["Figures are in %, but for kappa.", *result.notes, f"Signature: {result.signature}"]
    tables = [Table(["Metric", "Value"], overall, f"{result.protocol}: {result.matrix.sum():,} counted", notes)]
    if per_class and result.per_class:
        rows: list[list[Cell]] = [
            [name, *(Percent(value) if isinstance(value, float) else value for value in figures.values())]
            for name, figures in result.per_class.items()
        ]
        tables.insert(0, Table(["Class", *map(_HEADINGS.__getitem__, result.per_class[result.classes[0]])], rows))
    return tables


def confusion_json(result: ConfusionResult, name: str) -> dict[str, Any]:
    entry = {
        "detector": name,
        "protocol": result.protocol.partition("|")[0],
        "subset": "all",
        "signature": result.signature,
    }
    figures = {
        "metrics": result.metrics,
        "per_class": result.per_class,
        "counts": {"counted": int(result.matrix.sum())},
    }
    return {"results": [entry | figures | {"notes": result.notes, "confusion_matrix": result.matrix.tolist()}]}
