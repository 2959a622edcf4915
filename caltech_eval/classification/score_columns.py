"""Which columns below a header hold a score for each class. Features and confidences do not."""

from collections import defaultdict
from collections.abc import Collection

from caltech_eval.classification.grid import Grid
from caltech_eval.classification.headings import (
    Role,
    family,
    is_usual_heading,
    marked_class,
    role_of,
)
from caltech_eval.classification.names import vocabulary
from caltech_eval.classification.samples import Options, Samples, are_probabilities, is_zero_or_one
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import is_number, plain_name


def class_of(heading: str, classes: Collection[str]) -> str:
    """`classes` is in lower case. A class may itself be called "top hat"."""
    if plain_name(heading).casefold() in classes:
        return plain_name(heading)
    return marked_class(heading, classes) or heading


def class_score_columns(grid: Grid, free: list[int], options: Options, truth: Samples) -> list[int]:
    """The columns, or an empty list if the file has no scores for several classes."""
    classes = vocabulary(truth) | options.class_names
    numeric = [column for column in free if grid.is_numeric(column)]
    named = [at for at in numeric if plain_name(grid.header[at]).casefold() in classes]
    marked = _marked_columns(grid, [at for at in numeric if at not in named], classes)
    if marked:
        # A class whose own name begins like a mark must not be lost.
        prefix = family(grid.header[marked[0]], classes).partition("*")[0]
        alike = [at for at in numeric if prefix and grid.header[at].casefold().startswith(prefix)]
        if len(alike) > len(marked) and not _hold_probabilities(grid, marked):
            raise _unclear(grid, alike)
        return marked

    unknown = [at for at in numeric if role_of(grid.header[at]) is Role.UNKNOWN]
    candidates = sorted({*named, *unknown})
    if len(candidates) < 2:
        return []
    if all(grid.header[column].isdecimal() for column in candidates):
        # pandas numbers the columns of a ranked list in the same way.
        is_scores = options.kind == "scores" or any(map(grid.has_fractions, candidates))
        return candidates if is_scores or _are_zero_or_one(grid, candidates) else []
    if candidates == named:
        return named
    if len(named) > 1 and (options.classes or truth.column_classes):
        return named
    for columns in (candidates, named):
        if len(columns) > 1 and _hold_probabilities(grid, columns):
            return columns
    if named:
        raise _unclear(grid, [column for column in candidates if column not in named])

    # No heading names a class. Beside a column of labels, such columns are features.
    roles = {role_of(grid.header[column]) for column in free}
    if not roles.isdisjoint((Role.TRUTH, Role.LABEL, Role.PREDICTION, Role.SCORE)):
        return []
    if any(grid.header[column] in truth.headings for column in free):
        return []
    if options.kind == "scores":
        return candidates
    raise _unclear(grid, candidates)


def _hold_probabilities(grid: Grid, columns: list[int]) -> bool:
    return _has_only_numbers(grid, columns) and are_probabilities(grid.numbers(columns))


def _marked_columns(grid: Grid, numeric: list[int], classes: Collection[str]) -> list[int]:
    """Those with headings such as prob_cat and prob_dog."""
    families = defaultdict(list)
    for column in numeric:
        heading = grid.header[column]
        name = family(heading, classes)
        if marked_class(heading) and not name.startswith("top"):
            families[name].append(column)
    found = []
    for name, columns in families.items():
        role = role_of(name.replace("*", " "))
        names = {marked_class(grid.header[column], classes).casefold() for column in columns}
        if len(columns) < 2 or role is Role.TRUTH:
            continue
        may_be_classes = not any(map(is_usual_heading, names))  # unlike prob_true and prob_pred
        if names.isdisjoint(classes) and not (
            may_be_classes and _hold_probabilities(grid, columns)
        ):
            continue
        has_fractions = any(map(grid.has_fractions, columns))
        if role is Role.SCORE or has_fractions or _are_marks(grid, columns):
            found.append(columns)
    if len(found) > 1:
        raise _unclear(grid, [column for columns in found for column in columns])
    if found and _follow_ranked_labels(grid, found[0]):
        return []
    return found[0] if found else []


def _are_marks(grid: Grid, columns: list[int]) -> bool:
    """pred_1 and pred_2 may also be a ranked list, whose ranks count from 1."""
    first = marked_class(grid.header[columns[0]])
    return first != "1" and _are_zero_or_one(grid, columns)


def _are_zero_or_one(grid: Grid, columns: list[int]) -> bool:
    return _has_only_numbers(grid, columns) and is_zero_or_one(grid.numbers(columns))


def _has_only_numbers(grid: Grid, columns: list[int]) -> bool:
    return all(all(map(is_number, grid.first_cells(column))) for column in columns)


def _follow_ranked_labels(grid: Grid, scores: list[int]) -> bool:
    """In pred_1, prob_1, pred_2, prob_2, the numbers are ranks and not classes."""
    ranks = {marked_class(grid.header[column]) for column in scores}
    labels = {
        marked_class(heading)
        for column, heading in enumerate(grid.header)
        if column not in scores and role_of(heading) in (Role.PREDICTION, Role.LABEL)
    }
    return ranks == labels and "1" in ranks and "0" not in ranks


def _unclear(grid: Grid, columns: list[int]) -> InputError:
    return InputError(
        f"It is not clear whether these columns of {grid.where} hold class scores: "
        f"{listed(map(grid.title, columns))}. Name all the columns of scores with "
        f"{option('columns', {'score': 'A,B,C'})}, or the predicted label with "
        f"{option('columns', {'prediction': 'NAME'})}."
    )
