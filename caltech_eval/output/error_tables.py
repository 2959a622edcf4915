"""Detectors' errors, and the difference between two detectors, as tables."""

from collections.abc import Sequence
from math import nan

from caltech_eval.analysis.breakdown import CROWDED_IOU, Breakdown, Group, worst_for_all
from caltech_eval.analysis.disagreement import Disagreement
from caltech_eval.engine.detection_confusion import NamedMatrix
from caltech_eval.engine.error_kinds import NEAR_IOU
from caltech_eval.engine.operating_points import EVERY_DETECTION, Criterion
from caltech_eval.output.table_cells import UNDEFINED, Cell, Percent, threshold_cell
from caltech_eval.output.tables import PrintedTable
from caltech_eval.scoring.result import Result

MOST_CLASSES_IN_MATRIX = 12
JOINED_CLASSES = "Mistakes among the other classes count on the diagonal."
_FPPI_DECIMALS = 3


def breakdown_tables(
    results: Sequence[Result], errors: Sequence[Breakdown], metric: str | None
) -> list[PrintedTable]:
    """The detectors side by side, in a column each. They have the same ground truth."""
    names = [result.detector for result in results]
    crowded = f"A crowded object has an IoU of {CROWDED_IOU} or more with another."
    tables = [
        _at_their_points(names, errors),
        *_false_positives(results, errors, metric),
        _misses("height", "Pixels", names, [one.by_height for one in errors]),
        _misses("visibility", "Visible", names, [one.by_visibility for one in errors]),
        _misses("occlusion", "Occlusion", names, [one.by_occlusion for one in errors]),
        _misses("crowding", "Object", names, [one.by_crowding for one in errors], crowded),
        _worst_places(results, errors),
        _thresholds(names, errors),
    ]
    return [table for table in tables if table.rows]


def _at_their_points(names: Sequence[str], errors: Sequence[Breakdown]) -> PrintedTable:
    points = [one.point for one in errors]
    rows: list[list[Cell]] = [
        ["Score threshold", *map(threshold_cell, points)],
        ["True positives", *(point.true_positives for point in points)],
        ["False positives", *(point.false_positives for point in points)],
        ["Missed", *(point.false_negatives for point in points)],
        ["FPPI", *(round(point.fppi, _FPPI_DECIMALS) for point in points)],
        ["Miss rate, %", *(Percent(point.miss_rate) for point in points)],
    ]
    return PrintedTable(["", *names], rows, "At the operating point")


def _thresholds(names: Sequence[str], errors: Sequence[Breakdown]) -> PrintedTable:
    """At the usual FPPIs, as far as each curve goes."""
    rows: list[list[Cell]] = []
    for at in dict.fromkeys(at for one in errors for at in one.thresholds if at != one.point.at):
        points = [one.thresholds.get(at) for one in errors]
        cells: dict[str, list[Cell]] = {
            "Score threshold": [threshold_cell(one) if one else nan for one in points],
            "False positives": [one.false_positives if one else nan for one in points],
            "Missed": [one.false_negatives if one else nan for one in points],
            "Miss rate, %": [Percent(one.miss_rate if one else nan) for one in points],
        }
        rows += [[f"{at}: {what.lower()}", *own] for what, own in cells.items()]
    return PrintedTable(["", *names], rows, "At other operating points")


def _false_positives(
    results: Sequence[Result], errors: Sequence[Breakdown], metric: str | None
) -> list[PrintedTable]:
    """Their numbers, and what they cost."""
    of_detectors = [{one.kind: one for one in own.false_positives} for own in errors]
    numbers: list[list[Cell]] = []
    costs: list[list[Cell]] = [["nothing", *(Percent(one.value(metric)) for one in results)]]
    # A detector that names no class but the ground truth's only one has no "wrong class".
    for kind in dict.fromkeys(kind for own in of_detectors for kind in own):
        numbers.append([kind, *(own[kind].number if kind in own else 0 for own in of_detectors)])
        without = [own[kind].if_removed if kind in own else nan for own in of_detectors]
        costs.append([kind, *map(Percent, without)])
    meanings = [
        f"Poor localisation has an IoU of {NEAR_IOU} or more with an object of its class.",
        "A duplicate fits an object that is taken.",
    ]
    if any(len(result.truth.classes) > 1 for result in results):
        meanings.append("A wrong class fits an object of another class.")
    note = " ".join([*meanings, "The rest is background."])
    names = [result.detector for result in results]
    heading = results[0].metric(metric).heading
    return [
        PrintedTable(["Kind", *names], numbers, "False positives", [note]),
        PrintedTable(
            ["Without", *names], costs, f"{heading} without each kind of false positive, %"
        ),
    ]


def _misses(
    by: str, heading: str, names: Sequence[str], groups: Sequence[Sequence[Group]], *notes: str
) -> PrintedTable:
    """`groups` has those of each detector."""
    cells = [{(one.name, one.counted): _missed_cell(one) for one in own} for own in groups]
    every_group = dict.fromkeys(group for own in cells for group in own)
    rows: list[list[Cell]] = [
        [*group, *(own.get(group, UNDEFINED) for own in cells)] for group in every_group
    ]
    return PrintedTable([heading, "Counted", *names], rows, f"Misses by {by}", notes)


def _missed_cell(group: Group) -> str:
    return f"{group.missed:,} ({group.missed / group.counted:.1%})"


def _worst_places(results: Sequence[Result], errors: Sequence[Breakdown]) -> PrintedTable:
    unit = "Video" if results[0].truth.images.videos else "Image"
    rows: list[list[Cell]] = []
    for same in worst_for_all(errors):
        cells = [f"{one.missed:,} / {one.false_positives:,}" for one in same]
        rows.append([same[0].name, same[0].counted, *cells])
    columns = [unit, "Counted", *(result.detector for result in results)]
    return PrintedTable(columns, rows, f"Worst {unit.lower()}s: missed / false positives")


def confusion_table(matrix: NamedMatrix, title: str = "") -> PrintedTable:
    rows = [[name, *row] for name, row in zip(matrix.rows, matrix.counts.tolist(), strict=True)]
    note = "Rows are true classes, and columns are detected ones. Any class may match here."
    if matrix.is_joined:
        note += f" {JOINED_CLASSES}"
    return PrintedTable(["True class", *matrix.columns], rows, title, [note])


def _keeps(criterion: Criterion) -> str:
    if criterion == EVERY_DETECTION:
        return "keeps all its detections"
    return f"is at its score threshold for {criterion}"


def disagreement_tables(
    disagreement: Disagreement, first: str, second: str, heading: str
) -> list[PrintedTable]:
    only = [f"Only {first}", f"Only {second}"]
    objects: list[list[Cell]] = [
        ["Both", disagreement.both],
        [only[0], disagreement.only_first],
        [only[1], disagreement.only_second],
        ["Neither", disagreement.neither],
    ]
    of_first, of_second = disagreement.criteria
    note = f"Each detector {_keeps(of_first)}."
    if of_first != of_second:
        note = f"{first} {_keeps(of_first)}, and {second} {_keeps(of_second)}."
    places: list[list[Cell]] = [
        [one.name, one.counted, one.only_first, one.only_second] for one in disagreement.places
    ]
    classes: list[list[Cell]] = [
        [one.name, one.counted, one.only_first, one.only_second, Percent(one.difference)]
        for one in disagreement.classes
    ]
    unit = disagreement.unit.capitalize()
    tables = [
        PrintedTable(["Found by", "Objects"], objects, "Who finds whom", [note]),
        PrintedTable([unit, "Counted", *only], places, f"{unit}s that differ most"),
        PrintedTable(
            ["Class", "Counted", *only, f"{heading} difference"],
            classes,
            "Classes that differ most",
        ),
    ]
    return [table for table in tables if table.rows]
