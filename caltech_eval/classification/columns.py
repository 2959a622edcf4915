"""Which columns of a text file hold the true labels, and which the predictions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from caltech_eval.boxes import Decision
from caltech_eval.boxes.classes import loose_name
from caltech_eval.classification.headings import Role, family, marked_class, role_of
from caltech_eval.classification.id_columns import Known, find_in, id_columns
from caltech_eval.classification.label_table import LabelTable, Row
from caltech_eval.classification.labels import classes_in
from caltech_eval.classification.samples import (
    IdColumn,
    Options,
    Samples,
    are_probabilities,
    filled,
    is_zero_or_one,
)
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import (
    as_number,
    count_numbers,
    heading_key,
    is_fraction,
    is_number,
    plain_name,
)

_CHOSEN = "the option says so"
_HEADED = "the header says so"
_ONLY = "no other column is left"
_UNHEADED = "there is no header"


def read_truth(table: LabelTable, options: Options) -> Samples:
    ids = id_columns(table, options, options.class_names)
    free = _free_columns(table, ids)
    columns, reason = _chosen(table, options, "label"), _CHOSEN
    if not columns:
        columns, reason = _true_columns(table, free)
    if not columns or any(map(table.has_fractions, columns[:1] if table.glue else columns)):
        raise InputError(
            f"{table.where} has no column of true labels, which are names or whole numbers. "
            f"Give the ground truth first, or choose its column with {_example('label')}."
        )
    read = _numbers if _are_marks(table, columns) else _labels
    return _with_ids(read(table, columns, "true labels", reason), ids, columns)


def _true_columns(table: LabelTable, free: list[int]) -> tuple[list[int], str]:
    if not table.header:
        return free, _UNHEADED
    headed = _having(table, free, Role.TRUTH) or _having(table, free, Role.LABEL)
    if headed:
        return _one_family(table, headed, "label"), _HEADED
    unknown = _having(table, free, Role.UNKNOWN)
    if len(unknown) == 1 or _are_marks(table, unknown):
        return unknown, _ONLY
    raise _unclear(table, free, "label")


def read_predictions(
    table: LabelTable, options: Options, truth: Samples, is_truth_file: bool
) -> Samples:
    classes = classes_in(truth) | options.class_names
    ids = id_columns(table, options, classes, truth.ids[0].values if truth.ids else ())
    free = _free_columns(table, ids)
    if is_truth_file:
        free = [column for column in free if table.title(column) not in truth.headings]
    labels = _chosen(table, options, "prediction")
    scores = _chosen(table, options, "score")
    if labels:
        samples = _predicted(table, labels, _CHOSEN)
    elif scores:
        samples = _scores(table, scores, _CHOSEN, classes)
    elif table.header:
        samples = _headed_predictions(table, free, options, truth, classes)
    elif not options.kind and _end_in_confidences(table, free, classes):
        without = replace(table, rows=[row[:-1] for row in table.rows])
        reason = "each row is a class and its confidence"
        samples = _labels(without, free[:-1], "predicted labels", reason, table)
    else:
        samples = _predicted(table, free, _UNHEADED)
    return _with_ids(samples, ids, labels + scores)


def _headed_predictions(
    table: LabelTable, free: list[int], options: Options, truth: Samples, classes: Known
) -> Samples:
    """The first of these that the file has."""
    scores = [] if options.kind == "labels" else _class_scores(table, free, options, classes)
    free = [column for column in free if column not in scores]
    predicted = _having(table, free, Role.PREDICTION)
    if scores:
        samples = _scores(table, scores, _HEADED, classes)
        if len(predicted) == 1 and not options.kind and not table.has_fractions(predicted[0]):
            return replace(samples, stated_labels=filled([table.texts(predicted[0])])[0])
        return samples

    single_scores = _having(table, free, Role.SCORE)
    if options.kind == "scores" and len(single_scores) == 1:
        return _scores(table, single_scores, _HEADED, classes)
    if predicted:
        samples = _predicted(table, _one_family(table, predicted, "prediction"), _HEADED)
        are_ranks = len(predicted) > 1 and family(samples.headings[0]).startswith("top")
        return replace(samples, declared_kind="labels" if are_ranks else None)

    true_keys = set(map(heading_key, truth.headings))
    labels = [column for column in free if heading_key(table.header[column]) in true_keys]
    labels = labels or _having(table, free, Role.LABEL)
    unknown = [column for column in _having(table, free, Role.UNKNOWN) if column not in labels]
    copies_truth = bool(single_scores or unknown) and bool(_having(table, labels, Role.TRUTH))
    if labels and not copies_truth:
        samples = _predicted(table, _one_family(table, labels, "prediction"), _HEADED)
        others = [at for at in single_scores if "conf" not in heading_key(table.header[at])]
        others += unknown
        return replace(samples, other_column=table.title(others[0]) if others else "")

    if len(single_scores) == 1 and not unknown:
        return _scores(table, single_scores, _HEADED, classes)
    are_ranks = all(table.header[column].isdecimal() for column in unknown)  # as pandas heads them
    is_label = len(unknown) == 1 and not table.has_fractions(unknown[0])
    if len(free) == 1 or is_label or (unknown and are_ranks):
        return _predicted(table, unknown or free, _ONLY)
    raise _unclear(table, free, "prediction")


def _end_in_confidences(table: LabelTable, free: list[int], classes: Known) -> bool:
    if len(free) < 2 or table.is_wide or (len(free) > 2 and not table.glue):
        return False
    last = [row[-1] for row in table.rows]
    are_shares = all(is_number(cell) and 0 <= as_number(cell) <= 1 for cell in last)
    if not are_shares or not any(map(is_fraction, last)) or table.has_fractions(free[0]):
        return False
    names = {loose_name(plain_name(table.glue.join(row[free[0] : -1]))) for row in table.rows}
    return not names.isdisjoint(classes) and not names <= {"0", "1"}


# ---- A score for each class


def _class_of(heading: str, classes: Known) -> str:
    """A class may itself be called "top hat"."""
    if loose_name(plain_name(heading)) in classes:
        return plain_name(heading)
    return marked_class(heading, classes) or heading


def _class_scores(
    table: LabelTable, free: list[int], options: Options, classes: Known
) -> list[int]:
    """The columns that are headed by classes, bare or with one mark: cat, dog; p_cat, p_dog."""
    families = defaultdict(list)
    for column in filter(table.is_numeric, free):
        heading = table.header[column]
        if _class_of(heading, classes) != heading and not is_number(heading):
            families[family(heading, classes)].append(column)
        elif loose_name(heading) in classes or role_of(heading) is Role.UNKNOWN:
            families[""].append(column)
    bare = families.pop("", [])
    marked = [one for one in families.values() if _are_marked_scores(table, one, classes)]
    if len(marked) > 1:
        raise _unclear_scores(table, [column for columns in marked for column in columns])
    if marked:
        return marked[0]

    # Other columns with unknown headings may be classes that are never true, or features.
    named = [at for at in bare if loose_name(plain_name(table.header[at])) in classes]
    if len(bare) < 2:
        return []
    if all(table.header[column].isdecimal() for column in bare):
        is_scores = options.kind == "scores" or any(map(table.has_fractions, bare))
        return bare if is_scores or is_zero_or_one(table.numbers(bare)) else []
    if bare == named or (len(named) > 1 and options.classes):
        return named
    for columns in (bare, named):
        if len(columns) > 1 and are_probabilities(table.numbers(columns)):
            return columns
    has_other_roles = any(
        role_of(table.header[at]) is not Role.REMARK for at in free if at not in bare
    )
    if not named and has_other_roles:
        return []
    if options.kind == "scores" and not named:
        return bare
    raise _unclear_scores(table, [column for column in bare if column not in named])


def _are_marked_scores(table: LabelTable, columns: list[int], classes: Known) -> bool:
    """Unlike top1, top2, which are ranks, and pred_forest, pred_svm, which are models."""
    names = [marked_class(table.header[column], classes) for column in columns]
    mark = family(table.header[columns[0]], classes).replace("*", " ")
    if len(columns) < 2 or role_of(mark) is Role.TRUTH or mark.startswith("top"):
        return False
    other_names = {
        marked_class(heading) for at, heading in enumerate(table.header) if at not in columns
    }
    if names[0] == "1" and set(names) <= other_names:  # pred_1, prob_1, pred_2, prob_2
        return False
    has_class = any(loose_name(name) in classes for name in names)
    is_score = role_of(mark) is Role.SCORE
    has_fractions = any(map(table.has_fractions, columns))
    if has_class and (is_score or has_fractions):
        return True
    is_one_hot = has_class and names[0] != "1"
    return (has_fractions or is_one_hot) and are_probabilities(table.numbers(columns))


# ---- From columns to samples


def _with_ids(samples: Samples, ids: dict[int, IdColumn], used: Collection[int]) -> Samples:
    return replace(samples, ids=[ids[at] for at in ids if ids[at].values and at not in used])


def _scores(table: LabelTable, columns: list[int], reason: str, classes: Known) -> Samples:
    samples = _numbers(table, columns, "scores", reason, classes)
    return replace(samples, declared_kind="scores")


def _predicted(table: LabelTable, columns: list[int], reason: str) -> Samples:
    if not columns:
        raise _unclear(table, columns, "prediction")
    has_words = not table.header and table.glue and not table.is_numeric(columns[0])
    has_fractions = not has_words and any(map(table.has_fractions, columns))
    if not has_fractions and not (table.is_wide and len(columns) > 1):
        return _labels(table, columns, "predictions", reason)
    if not all(map(table.is_numeric, columns)):
        raise _unclear(table, columns, "prediction")
    return _numbers(table, columns, "predictions", reason)


def _labels(
    table: LabelTable, columns: list[int], what: str, reason: str, whole: LabelTable | None = None
) -> Samples:
    """`whole` is the table with any cells that were cut from its rows."""
    cells = zip(*map(table.texts, columns), strict=True)
    rows: list[Row] = [list(filter(None, row)) for row in cells]
    if [] in rows:
        raise InputError(f"{table.sheet.place(rows.index([]))}: the label is missing. Fill it in.")
    may_be_names = len(columns) > 1 and not table.header and table.glue
    if may_be_names and any(count_numbers(row) < len(row) for row in rows):
        rows = [[table.glue.join(row)] for row in rows]  # as "Boeing 737", or "cat dog"
    return Samples(
        filled(rows),
        table.where,
        from_text=True,
        has_short_rows=len(set(map(len, rows))) > 1,
        headings=[table.title(column) for column in columns],
        place=table.sheet.place,
        decisions=_decisions(whole or table, columns, what, reason),
    )


def _numbers(
    table: LabelTable, columns: list[int], what: str, reason: str, classes: Known = ()
) -> Samples:
    headings = [table.title(column) for column in columns]
    return Samples(
        table.numbers(columns),
        table.where,
        from_text=True,
        headings=headings,
        column_classes=[_class_of(heading, classes) for heading in headings if table.header],
        place=table.sheet.place,
        decisions=_decisions(table, columns, what, reason),
    )


def _decisions(table: LabelTable, columns: list[int], what: str, reason: str) -> list[Decision]:
    dropped = [
        one._replace(value=f"{table.where} with {one.value}") for one in table.table.decisions
    ]
    if len(columns) == table.width:
        return dropped
    others = [table.title(column) for column in range(table.width) if column not in columns]
    value = f"the {what} from column {listed(map(table.title, columns))} of {table.where}"
    return [*dropped, Decision(f"{value}, and not from {listed(others)}", reason, "columns")]


def _chosen(table: LabelTable, options: Options, role: str) -> list[int]:
    names = options.columns.get(role, ())
    if len(names) == 1 and names[0] not in table.header:
        names = [name.strip() for name in names[0].split(",")]
    columns = []
    for name in names:
        column = find_in(table, name)
        if column is None:
            choices = listed(map(table.title, range(table.width)), 40)
            raise InputError(f"{table.where} has no column {name!r}. Choose from: {choices}.")
        columns.append(column)
    return list(dict.fromkeys(columns))


def _free_columns(table: LabelTable, ids: Collection[int]) -> list[int]:
    def is_empty(column: int) -> bool:
        has_heading = bool(table.header and table.header[column])
        return not has_heading and not any(table.first_cells(column))

    return [column for column in range(table.width) if column not in ids and not is_empty(column)]


def _having(table: LabelTable, columns: Sequence[int], role: Role) -> list[int]:
    return [column for column in columns if role_of(table.header[column]) is role]


def _are_marks(table: LabelTable, columns: list[int]) -> bool:
    """Whether there is a column for each class, with 1 where the sample has it."""
    cells = {cell for column in columns for cell in table.first_cells(column)}
    return len(columns) > 1 and set(map(plain_name, cells)) <= {"0", "1"}


def _one_family(table: LabelTable, columns: list[int], role: str) -> list[int]:
    """Columns such as top1, top2 and top3 belong together. Between others, the user must choose."""
    if len(columns) == 1:
        return columns
    numbers = [marked_class(table.header[column]) for column in columns]
    if len({family(table.header[column]) for column in columns}) == 1:
        if role == "label" and _are_marks(table, columns):
            return columns
        if all(number.isdecimal() for number in numbers):
            return [column for _, column in sorted(zip(map(int, numbers), columns, strict=True))]
    raise _unclear(table, columns, role)


def _example(role: str) -> str:
    return option("columns", {role: "NAME"})


def _unclear(table: LabelTable, columns: list[int], role: str) -> InputError:
    choices = listed(map(table.title, columns or range(table.width)))
    fix = _example(role)
    if role == "prediction":
        fix += f", or {_example('score')} for scores"
    return InputError(
        f"It is not clear which column of {table.where} holds the {role}s: {choices}. Give {fix}."
    )


def _unclear_scores(table: LabelTable, columns: list[int]) -> InputError:
    return InputError(
        f"It is not clear whether these columns of {table.where} hold class scores: "
        f"{listed(map(table.title, columns))}. Name all the columns of scores with "
        f"{option('columns', {'score': 'A,B,C'})}, or the predicted label with "
        f"{_example('prediction')}."
    )
