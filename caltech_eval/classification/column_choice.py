"""Which columns of a text file hold the true labels, and which the predictions."""

from collections import defaultdict
from dataclasses import replace

from caltech_eval.boxes import Decision
from caltech_eval.boxes.classes import loose_name
from caltech_eval.boxes.decisions import ASKED
from caltech_eval.classification.headings import (
    HeadingRole,
    Known,
    class_headings,
    mark_and_class,
    role_of,
)
from caltech_eval.classification.label_options import LabelOptions
from caltech_eval.classification.label_table import LabelColumn, LabelTable
from caltech_eval.classification.samples import Samples, are_probabilities
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import as_number, is_fraction, is_number, plain_name

_HEADED = "the header says so"
_ONLY = "no other column is left"


def read_truth(table: LabelTable, ids: list[LabelColumn], options: LabelOptions) -> Samples:
    free = table.columns_besides(ids)
    marks = [column for column in free if column.role is not HeadingRole.REMARK]
    if columns := _chosen(table, options, "label"):
        reason = ASKED
    elif not table.header:
        columns, reason = _without_header(table, free, classes=())
    elif _having(marks, HeadingRole.UNKNOWN) and _are_marks(marks) and _add_up(marks):
        columns, reason = marks, "each row has one 1"  # even if a class is called "target"
    elif headed := _having(free, HeadingRole.TRUTH) or _having(free, HeadingRole.LABEL):
        columns, reason = _one_family(table, headed, "label"), _HEADED
    else:
        columns, reason = _having(free, HeadingRole.UNKNOWN), _ONLY
        if len(columns) != 1 and not _are_marks(columns):
            raise _unclear(table, free, "label")
    if not columns or any(column.has_fractions for column in columns):
        raise InputError(
            f"{table.where} has no column of true labels, which are names or whole numbers. Give "
            "the ground truth first, or choose its column with "
            f"{option('columns', {'label': 'NAME'})}."
        )
    return _read(columns, "true labels", reason, by_class=_are_marks(columns))


def read_predictions(
    table: LabelTable,
    taken: list[LabelColumn],
    options: LabelOptions,
    truth: Samples,
    classes: Known,
) -> Samples:
    """From the first of these that the file has. `taken` are the columns that serve otherwise."""
    free = table.columns_besides(taken)
    if labels := _chosen(table, options, "prediction"):
        return _predicted(table, labels, ASKED)
    if scores := _chosen(table, options, "score"):
        return _scores(scores, ASKED, classes)
    if not table.header:
        return _predicted(table, *_without_header(table, free, () if options.kind else classes))

    if options.kind != "labels" and (scores := _class_scores(table, free, options, classes)):
        samples = _scores(scores, _HEADED, classes)
        stated = [
            column for column in _having(free, HeadingRole.PREDICTION) if column not in scores
        ]
        if len(stated) != 1 or options.kind or stated[0].has_fractions:
            return samples
        best = samples.values.argmax(axis=1).tolist()
        return replace(samples, stated_labels=set(zip(stated[0].texts, best, strict=True)))

    scores = _having(free, HeadingRole.SCORE)
    if options.kind == "scores" and len(scores) == 1:
        return _scores(scores, _HEADED, classes)
    if labels := _having(free, HeadingRole.PREDICTION):
        samples = _predicted(table, _one_family(table, labels, "prediction"), _HEADED)
        are_ranks = len(labels) > 1 and labels[0].key.startswith("top")
        return replace(samples, declared_kind="labels" if are_ranks else None)

    unknown = _having(free, HeadingRole.UNKNOWN)
    true_keys = {column.key for column in truth.columns if column.key}
    headed_as_truth = [column for column in free if column.key in true_keys]
    if labels := headed_as_truth or _having(free, HeadingRole.LABEL):
        samples = _predicted(table, _one_family(table, labels, "prediction"), _HEADED)
        # These labels may be a copy of the truth, unless they come with their confidence.
        if labels[0].role is not HeadingRole.TRUTH:
            scores = [column for column in scores if "conf" not in column.key]
        others = [column.title for column in scores + unknown if column not in labels]
        return replace(samples, other_column=others[0] if others else "")
    if len(scores) == 1 and not unknown:
        return _scores(scores, _HEADED, classes)
    if options.kind == "scores" and unknown and not scores:
        return _scores(unknown, _ONLY, classes)
    is_label = len(unknown) == 1 and not unknown[0].has_fractions
    if len(free) == 1 or is_label or (unknown and _are_numbered(unknown)):
        return _predicted(table, unknown or free, _ONLY)
    raise _unclear(table, free, "prediction")


def _without_header(
    table: LabelTable, free: list[LabelColumn], classes: Known
) -> tuple[list[LabelColumn], str]:
    """The words of a row are one label. A confidence may follow one of the `classes`."""
    reason = "there is no header"
    start = table.width - len(free)
    if len(free) < 2 or table.columns[start:] != free or table.is_wide or free[0].has_fractions:
        return free, reason
    if (table.glue or len(free) == 2) and _are_confidences({row[-1] for row in table.rows}):
        labels = table.joined(table.glue, start, -1).columns[start]
        names = {loose_name(plain_name(name)) for name in set(labels.cells)}
        if not names.isdisjoint(classes) and not names <= {"0", "1"}:
            return [labels], "each row is a class and its confidence"
        if free[0].is_numeric:
            return free, reason
    if table.glue and not all(map(is_number, {cell for row in table.rows for cell in row[start:]})):
        return table.joined(table.glue, start).columns[start:], reason
    return free, reason


def _are_confidences(cells: set[str]) -> bool:
    are_shares = all(is_number(cell) and 0 <= as_number(cell) <= 1 for cell in cells)
    return are_shares and any(map(is_fraction, cells))


def _class_scores(
    table: LabelTable, free: list[LabelColumn], options: LabelOptions, classes: Known
) -> list[LabelColumn]:
    """The columns that are headed by classes, bare or with one mark: cat, dog; p_cat, p_dog."""
    families: dict[str, list[LabelColumn]] = defaultdict(list)
    named = set()
    for column in free:
        mark, name = mark_and_class(column.heading, classes)
        if loose_name(name) in classes:
            named.add(column)
        if column.is_numeric and (mark or column in named or column.role is HeadingRole.UNKNOWN):
            families[mark].append(column)

    def scores_in(mark: str, family: list[LabelColumn]) -> list[LabelColumn]:
        """Other headings may be classes that are never true, or features, or models."""
        known = [column for column in family if column in named]
        if len(family) < 2 or _are_labels(mark, family, known):
            return []
        if known == family or (mark and known) or _are_numbered(family) or _add_up(family):
            return family
        if len(known) > 1 and (options.classes or _add_up(known)):
            return known
        if known:
            raise _unclear(table, free, "prediction")
        return []

    bare = families.pop("", [])
    marked = [scores_in(mark, one) for mark, one in families.items() if not _are_ranks(one, free)]
    marked = list(filter(None, marked))
    if len(marked) > 1:
        raise _unclear(table, free, "prediction")
    return marked[0] if marked else scores_in("", bare)


def _are_ranks(family: list[LabelColumn], free: list[LabelColumn]) -> bool:
    """As pred_1, pred_2, and the prob_1, prob_2 beside them."""
    labels = _having(free, HeadingRole.PREDICTION) + _having(free, HeadingRole.LABEL)
    has_first_rank = any(_number(column) == 1 and not column.has_fractions for column in labels)
    return has_first_rank and _number(family[0]) == 1


def _are_labels(mark: str, family: list[LabelColumn], known: list[LabelColumn]) -> bool:
    """As true_cat, true_dog; as pred_svm, pred_tree; as pandas' 0, 1, 2 above ranked labels."""
    if role_of(mark) is HeadingRole.TRUTH or mark.startswith("top"):
        return True
    if any(column.has_fractions for column in family):
        return False
    if mark:
        return not known or (role_of(mark) is not HeadingRole.SCORE and not _add_up(family))
    return _are_numbered(family) and not _are_marks(family)


def _add_up(columns: list[LabelColumn]) -> bool:
    return are_probabilities(columns[0].table.numbers(columns))


def _chosen(table: LabelTable, options: LabelOptions, role: str) -> list[LabelColumn]:
    names = options.columns.get(role, ())
    if len(names) == 1 and names[0] not in table.header:
        names = [name.strip() for name in names[0].split(",")]
    columns = []
    for name in names:
        column = table.find(name)
        if column is None:
            choices = _titles(table.columns, 40)
            raise InputError(f"{table.where} has no column {name!r}. Choose from: {choices}.")
        columns.append(column)
    return list(dict.fromkeys(columns))


def _having(columns: list[LabelColumn], role: HeadingRole) -> list[LabelColumn]:
    return [column for column in columns if column.role is role]


def _are_marks(columns: list[LabelColumn]) -> bool:
    """Whether there is a column for each class, with 1 where the sample has it."""
    cells = (cell for column in columns for cell in set(column.cells))
    return len(columns) > 1 and all(plain_name(cell) in ("0", "1") for cell in cells)


def _are_numbered(columns: list[LabelColumn]) -> bool:
    return all(column.heading.isdecimal() for column in columns)


def _number(column: LabelColumn) -> int:
    """2 for "top2", and -1 for a heading without a number."""
    _, name = mark_and_class(column.heading)
    return int(name) if name.isdecimal() else -1


def _one_family(table: LabelTable, columns: list[LabelColumn], role: str) -> list[LabelColumn]:
    """Columns such as top1, top2 and top3 belong together. Between others, the user must choose."""
    marks = {mark_and_class(column.heading)[0] or column for column in columns}
    if len(marks) == 1:
        if len(columns) == 1 or (role == "label" and _are_marks(columns)):
            return columns
        if min(map(_number, columns)) >= 0:
            return sorted(columns, key=_number)
    raise _unclear(table, columns, role)


# ---- From columns to samples


def _scores(columns: list[LabelColumn], reason: str, classes: Known) -> Samples:
    return replace(_read(columns, "scores", reason, True, classes), declared_kind="scores")


def _predicted(table: LabelTable, columns: list[LabelColumn], reason: str) -> Samples:
    has_fractions = any(column.has_fractions for column in columns)
    are_numbers = has_fractions or (table.is_wide and len(columns) > 1)
    if not columns or (are_numbers and not all(column.is_numeric for column in columns)):
        raise _unclear(table, columns, "prediction")
    return _read(columns, "predictions", reason, by_class=are_numbers)


def _read(
    columns: list[LabelColumn], what: str, reason: str, by_class: bool, classes: Known = ()
) -> Samples:
    """Labels or, `by_class`, a number for each class."""
    table = columns[0].table
    if by_class:
        names = class_headings([column.heading for column in columns if table.header], classes)
        samples = Samples(table.numbers(columns), table.where, column_classes=names)
    else:
        cells = zip(*(column.texts for column in columns), strict=True)
        rows = [list(filter(None, row)) for row in cells]
        if [] in rows:
            place = table.sheet.place(rows.index([]))
            raise InputError(f"{place}: the label is missing. Fill it in.")
        samples = Samples.of_rows(rows, table.where)

    samples = replace(samples, from_text=True, columns=columns, decisions=table.decisions)
    if len(columns) == table.width:
        return samples
    others = _titles([column for column in table.columns if column not in columns])
    value = f"the {what} from column {_titles(columns)} of {table.where}, and not from {others}"
    return samples.noting(Decision(value, reason, "columns"))


def _titles(columns: list[LabelColumn], most: int = 8) -> str:
    return listed((column.title for column in columns), most)


def _unclear(table: LabelTable, columns: list[LabelColumn], role: str) -> InputError:
    fix = option("columns", {role: "NAME"})
    if role == "prediction":
        fix += f" or, for scores, name all their columns with {option('columns', {'score': 'A,B'})}"
    return InputError(
        f"It is not clear which column of {table.where} holds the {role}s: "
        f"{_titles(columns or table.columns)}. Give {fix}."
    )
