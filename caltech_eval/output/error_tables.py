"""A detector's errors, and the difference between two detectors, as tables."""

from collections.abc import Sequence

from caltech_eval.analysis.breakdown import CROWDED_IOU, Breakdown, Group
from caltech_eval.analysis.disagreement import Disagreement
from caltech_eval.engine.detection_confusion import NamedMatrix
from caltech_eval.engine.error_kinds import NEAR_IOU
from caltech_eval.engine.operating_points import EVERY_DETECTION, Criterion
from caltech_eval.output.table_cells import Cell, Percent, threshold_cell
from caltech_eval.output.tables import Table
from caltech_eval.scoring.result import Result

MOST_CLASSES_IN_MATRIX = 12
JOINED_CLASSES = "Mistakes among the other classes count on the diagonal."


def breakdown_tables(result: Result, errors: Breakdown, metric: str | None) -> list[Table]:
    heading = result.metric(metric).heading
    unit = "Video" if result.truth.images.videos else "Image"
    points: list[list[Cell]] = [
        [name, threshold_cell(point), *point.counts.values(), Percent(point.miss_rate)]
        for name, point in errors.thresholds.items()
    ]
    kinds: list[list[Cell]] = [
        [one.kind, one.number, Percent(one.if_removed)] for one in errors.false_positives
    ]
    meanings = [
        f"{heading} is {Percent(result.value(metric))} with them all.",
        f"Poor localisation has an IoU of {NEAR_IOU} or more with an object of its class.",
        "A duplicate fits an object that is taken.",
    ]
    if len(result.truth.classes) > 1:
        meanings.append("A wrong class fits an object of another class.")
    crowded = f"A crowded object has an IoU of {CROWDED_IOU} or more with another."
    tables = [
        Table(["For", "Score", "TP", "FP", "FN", "Miss rate, %"], points, "Score thresholds"),
        Table(
            ["Kind", "Number", f"{heading} without, %"],
            kinds,
            "False positives",
            [" ".join([*meanings, "The rest is background."])],
        ),
        _misses("Misses by height", "Pixels", errors.by_height),
        _misses("Misses by visibility", "Visible", errors.by_visibility),
        _misses("Misses by occlusion", "Occlusion", errors.by_occlusion),
        _misses("Misses by crowding", "Object", errors.by_crowding, crowded),
        Table(
            [unit, "Counted", "Missed", "False positives"], errors.worst, f"Worst {unit.lower()}s"
        ),
    ]
    return [table for table in tables if table.rows]


def _misses(title: str, heading: str, groups: Sequence[Group], *notes: str) -> Table:
    rows: list[list[Cell]] = [
        [group.name, group.counted, group.missed, Percent(group.missed / group.counted)]
        for group in groups
    ]
    return Table([heading, "Counted", "Missed", "Miss rate, %"], rows, title, notes)


def confusion_table(matrix: NamedMatrix, title: str = "") -> Table:
    rows = [[name, *row] for name, row in zip(matrix.rows, matrix.counts.tolist(), strict=True)]
    note = "Rows are true classes, and columns are detected ones. Any class may match here."
    if matrix.is_joined:
        note += f" {JOINED_CLASSES}"
    return Table(["True class", *matrix.columns], rows, title, [note])


def _keeps(criterion: Criterion) -> str:
    if criterion == EVERY_DETECTION:
        return "keeps all its detections"
    return f"is at its score threshold for {criterion}"


def disagreement_tables(
    disagreement: Disagreement, first: str, second: str, heading: str
) -> list[Table]:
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
        Table(["Found by", "Objects"], objects, "Who finds whom", [note]),
        Table([unit, "Counted", *only], places, f"{unit}s that differ most"),
        Table(
            ["Class", "Counted", *only, f"{heading} difference"],
            classes,
            "Classes that differ most",
        ),
    ]
    return [table for table in tables if table.rows]
