"""Which split of a data set is read, where its files hold several."""

from collections.abc import Collection

from caltech_eval.errors import InputError
from caltech_eval.messages import choose, listed, option


def choose_split(splits: Collection[str], wanted: str | None, where: str) -> str:
    if wanted:
        return choose(wanted, splits, f"split of {where}")
    if len(splits) > 1:
        example = next(name for name in splits if name != "train")
        raise InputError(
            f"{where} has several splits ({listed(splits)}). Name the one to score, as in "
            f"{option('split', example)}, or list its images for {option('images')}."
        )
    return next(iter(splits))
