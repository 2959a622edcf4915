"""Which columns of a text file hold the true labels, the predicted labels or the scores."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Decision
from caltech_eval.classification.grid import Grid
from caltech_eval.classification.headings import Role, family, marked_class, role_of
from caltech_eval.classification.id_columns import find_column, id_columns
from caltech_eval.classification.names import vocabulary
from caltech_eval.classification.samples import Options, Samples, filled
from caltech_eval.classification.score_columns import class_of, class_score_columns
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import heading_key, plain_name

_CHOSEN = "the option says so"
_HEADED = "the header says so"
_ONLY = "no other column is left"
_UNHEADED = "there is no header"
_ZERO_OR_ONE = {"0", "1"}


def read_truth(grid: Grid, options: Options) -> Samples:
    ids = id_columns(grid, options, options.class_names)
    chosen = _chosen(grid, options, "label")
    free = _free_columns(grid, ids)
    if chosen:
        samples = _true_labels(grid, chosen, _CHOSEN)
    elif not grid.header:
        samples = _true_labels(grid, free, _UNHEADED)
    else:
        samples = _headed_truth(grid, free)
    return replace(samples, ids=[ids[at] for at in ids if ids[at].values and at not in chosen])


def _headed_truth(grid: Grid, free: list[int]) -> Samples:
    headed = _having(grid, free, Role.TRUTH) or _having(grid, free, Role.LABEL)
    if headed:
        return _true_labels(grid, _one_family(grid, headed, "label"), _HEADED)
    unknown = _having(grid, free, Role.UNKNOWN)
    if len(unknown) == 1 or _are_marks(grid, unknown):
        return _true_labels(grid, unknown, _ONLY)
    raise _unclear(grid, free, "label")


def _true_labels(grid: Grid, columns: list[int], reason: str) -> Samples:
    if not columns or any(map(grid.has_fractions, columns)):
        raise InputError(
            f"{grid.where} has no column of true labels, which are names or whole numbers. "
            f"Give the ground truth first, or choose its column with {_example('label')}."
        )
    if _are_marks(grid, columns):
        return _numbers(grid, columns, "true labels", reason)
    return _labels(grid, columns, "true labels", reason)


def read_predictions(grid: Grid, options: Options, truth: Samples, is_truth_file: bool) -> Samples:
    classes = vocabulary(truth) | options.class_names
    true_ids = truth.ids[0].values if truth.ids else []
    ids = id_columns(grid, options, classes, true_ids)
    free = _free_columns(grid, ids)
    if is_truth_file and grid.header:
        free = [column for column in free if grid.title(column) not in truth.headings]

    labels = _chosen(grid, options, "prediction")
    scores = _chosen(grid, options, "score")
    if labels:
        samples = _predicted(grid, labels, _CHOSEN)
    elif scores:
        samples = replace(_numbers(grid, scores, "scores", _CHOSEN), declared_kind="scores")
    elif grid.header:
        samples = _headed_predictions(grid, free, options, truth)
    else:
        if is_truth_file and "label" in options.columns:
            free = [column for column in free if grid.title(column) not in truth.headings]
        samples = _unheaded_predictions(grid, free, options, classes)
    used = labels + scores
    return replace(samples, ids=[ids[at] for at in ids if ids[at].values and at not in used])


def _headed_predictions(grid: Grid, free: list[int], options: Options, truth: Samples) -> Samples:
    scores = []
    if options.kind != "labels":
        scores = class_score_columns(grid, free, options, truth)
    free = [column for column in free if column not in scores]
    predicted = _having(grid, free, Role.PREDICTION)
    if scores:
        samples = replace(_numbers(grid, scores, "scores", _HEADED), declared_kind="scores")
        classes = vocabulary(truth) | options.class_names
        names = [class_of(grid.header[column], classes) for column in scores]
        samples = replace(samples, column_classes=names)
        if len(predicted) == 1 and not options.kind and not grid.has_fractions(predicted[0]):
            samples = replace(samples, stated_labels=np.array(grid.texts(predicted[0])))
        return samples

    single_scores = _having(grid, free, Role.SCORE)
    if options.kind == "scores" and len(single_scores) == 1:
        return _one_score(grid, single_scores)
    if predicted:
        return _predicted(grid, _one_family(grid, predicted, "prediction"), _HEADED)
    true_keys = set(map(heading_key, truth.headings))
    labels = [column for column in free if heading_key(grid.header[column]) in true_keys]
    labels = labels or _having(grid, free, Role.LABEL)
    unknown = [column for column in _having(grid, free, Role.UNKNOWN) if column not in labels]
    is_truth = bool(single_scores or unknown) and bool(_having(grid, labels, Role.TRUTH))
    if labels and not is_truth:
        samples = _predicted(grid, _one_family(grid, labels, "prediction"), _HEADED)
        rivals = [at for at in single_scores if "conf" not in heading_key(grid.header[at])]
        if rivals or unknown:
            samples = replace(samples, rival_score=grid.title((rivals or unknown)[0]))
        return samples
    if len(single_scores) == 1 and not unknown:
        return _one_score(grid, single_scores)
    if len(unknown) == 1 and not (grid.has_fractions(unknown[0]) and len(free) > 1):
        return _predicted(grid, unknown, _ONLY)
    if len(free) == 1 and _having(grid, free, Role.TRUTH):
        return _predicted(grid, free, _ONLY)
    if len(unknown) > 1 and all(grid.header[column].isdecimal() for column in unknown):
        return _predicted(grid, unknown, _ONLY)
    raise _unclear(grid, free, "prediction")


def _unheaded_predictions(
    grid: Grid, free: list[int], options: Options, classes: Collection[str]
) -> Samples:
    if len(free) == 2 and not options.kind:
        label, confidence = free
        if grid.has_fractions(confidence) and not grid.has_fractions(label):
            names = {plain_name(cell).casefold() for cell in grid.first_cells(label)}
            if not names.isdisjoint(classes) and not names <= _ZERO_OR_ONE:
                reason = "it holds classes, and the next column holds their confidence"
                return _labels(grid, [label], "predicted labels", reason)
    if not free:
        raise _unclear(grid, free, "prediction")
    return _predicted(grid, free, _UNHEADED)


def _one_score(grid: Grid, columns: list[int]) -> Samples:
    return replace(_numbers(grid, columns, "scores", _HEADED), declared_kind="scores")


def _predicted(grid: Grid, columns: list[int], reason: str) -> Samples:
    is_wide = len(grid.rows) < len(grid.lines) and len(columns) > 1
    has_fractions = any(map(grid.has_fractions, columns))
    if not has_fractions and not is_wide:
        return _labels(grid, columns, "predictions", reason)
    if not all(map(grid.is_numeric, columns)):
        raise _unclear(grid, columns, "prediction")
    return _numbers(grid, columns, "predictions", reason)


def _labels(grid: Grid, columns: list[int], what: str, reason: str) -> Samples:
    cells = zip(*map(grid.texts, columns), strict=True)
    rows = [[cell for cell in row if cell] for row in cells]
    if [] in rows:
        raise InputError(f"{grid.place(rows.index([]))}: the label is missing. Fill it in.")
    return Samples(
        filled(rows),
        grid.where,
        from_text=True,
        has_short_rows=len(set(map(len, rows))) > 1,
        headings=[grid.title(column) for column in columns],
        place=grid.place,
        decisions=_decisions(grid, columns, what, reason),
    )


def _numbers(grid: Grid, columns: list[int], what: str, reason: str) -> Samples:
    headings = [grid.title(column) for column in columns]
    classes = []
    if grid.header:
        classes = [marked_class(heading) or heading for heading in headings]
    return Samples(
        grid.numbers(columns),
        grid.where,
        from_text=True,
        headings=headings,
        column_classes=classes,
        place=grid.place,
        decisions=_decisions(grid, columns, what, reason),
    )


def _decisions(grid: Grid, columns: list[int], what: str, reason: str) -> list[Decision]:
    if len(columns) == grid.width:
        return []
    used = listed(map(grid.title, columns))
    value = f"the {what} from column {used} of {grid.where}"
    others = [grid.title(column) for column in range(grid.width) if column not in columns]
    return [Decision(f"{value}, and not from {listed(others)}", reason, "columns")]


def _chosen(grid: Grid, options: Options, role: str) -> list[int]:
    names = options.columns.get(role, ())
    if len(names) == 1 and find_column(grid, names[0]) is None:
        names = [name.strip() for name in names[0].split(",")]
    columns = []
    for name in names:
        column = find_column(grid, name)
        if column is None:
            choices = listed(map(grid.title, range(grid.width)), 40)
            raise InputError(f"{grid.where} has no column {name!r}. Choose from: {choices}.")
        columns.append(column)
    return list(dict.fromkeys(columns))


def _free_columns(grid: Grid, ids: Collection[int]) -> list[int]:
    free = []
    for column in range(grid.width):
        has_heading = bool(grid.header and grid.header[column])
        if column not in ids and (has_heading or any(grid.first_cells(column))):
            free.append(column)
    return free


def _having(grid: Grid, columns: Sequence[int], role: Role) -> list[int]:
    return [column for column in columns if role_of(grid.header[column]) is role]


def _are_marks(grid: Grid, columns: list[int]) -> bool:
    """Whether there is a column for each class, with 1 where the sample has it."""
    cells = {cell for column in columns for cell in grid.first_cells(column)}
    return len(columns) > 1 and set(map(plain_name, cells)) <= _ZERO_OR_ONE


def _one_family(grid: Grid, columns: list[int], role: str) -> list[int]:
    """Columns such as top1, top2 and top3 belong together. Other rivals need a choice."""
    if len(columns) == 1:
        return columns
    numbers = [marked_class(grid.header[column]) for column in columns]
    if len({family(grid.header[column]) for column in columns}) == 1:
        if _are_marks(grid, columns):
            return columns
        if all(number.isdecimal() for number in numbers):
            return [column for _, column in sorted(zip(map(int, numbers), columns, strict=True))]
    # A class's number and its name say the same.
    cells = list(map(grid.texts, columns))
    combinations = len(set(zip(*cells, strict=True)))
    is_one_to_one = all(len(set(column)) == combinations for column in cells)
    if is_one_to_one and sorted(map(grid.is_numeric, columns)) == [False, True]:
        return columns[:1]
    raise _unclear(grid, columns, role)


def _example(role: str) -> str:
    return option("columns", {role: "NAME"})


def _unclear(grid: Grid, columns: list[int], role: str) -> InputError:
    choices = listed(map(grid.title, columns or range(grid.width)))
    fix = _example(role)
    if role == "prediction":
        fix += f", or {_example('score')} for scores"
    return InputError(
        f"It is not clear which column of {grid.where} holds the {role}s: {choices}. Give {fix}."
    )
