"""What becomes of detections on an image that is not scored, however the file refers to it.

1. If it is annotated, they are left out, once the user has said anything about the images.
2. If the user's choice lists every image to score, and not this one, they are left out.
3. Otherwise `unannotated` decides. Without that, the run stops and asks.
"""

from collections.abc import Mapping

from caltech_eval.boxes import GroundTruth, Images
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.errors import InputError
from caltech_eval.loading.image_names import match_names
from caltech_eval.messages import listed, option

Strays = Mapping[int, str]  # the names of images that nobody has annotated, by place in the file


def passes_over(images: Images) -> bool:
    return images.is_chosen or images.unannotated is not None


def whole_split(images: Images) -> Images | None:
    """Rule 1: all the annotated images of the split, if those not scored are passed over."""
    return images.whole if passes_over(images) else None


def other_splits(images: Images) -> Images | None:
    """Rule 1: the images of the other splits, if they are passed over."""
    return images.of_other_splits if images.is_chosen else None


def _are_all_listed(images: Images) -> bool:
    return images.is_chosen and images.complete


def first_undecided(strays: Strays, images: Images) -> int | None:
    """Rules 2 and 3: the stray to ask about, if any."""
    if images.unannotated is not None or not strays:
        return None
    if not _are_all_listed(images):
        return next(iter(strays))
    is_listed = match_names(list(strays.values()), images.undecided) != NOT_FOUND
    return list(strays)[is_listed.argmax()] if is_listed.any() else None


def unlisted(strays: Strays, images: Images) -> Strays:
    """Those that rule 2 does not leave out."""
    return {} if _are_all_listed(images) else strays


def unannotated_advice(truth: GroundTruth) -> str:
    advice = (
        f"If such an image has no objects, give {option('unannotated', 'empty')}. If it was never "
        f"annotated, give {option('unannotated', 'skip')}."
    )
    if truth.other_splits:
        advice += (
            f" If it is of another split ({listed(truth.other_splits)}), give {option('split')}."
        )
    if not _are_all_listed(truth.images):
        advice += f" To name all the images, give {option('images')}."
    return advice


def unknown_ids(start: str) -> InputError:
    return InputError(
        f"{start}, which may be one of the other images without annotations: nothing says what "
        f"their ids are. For {option('images')}, give a list with the id after each name."
    )


def none_left(where: str) -> InputError:
    return InputError(
        f"No detection of {where} is on an image that is scored. Check that the results, the "
        "ground truth and the choice of images belong together."
    )
