"""The qualitative figure: which frames it shows, at which thresholds, and the words for that."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from numbers import Integral
from typing import Literal, NamedTuple, Unpack

from matplotlib.figure import Figure

from caltech_eval.analysis.frame_choice import choose_frames
from caltech_eval.boxes import Bools, Images
from caltech_eval.engine.operating_points import (
    BEST_F1,
    Criterion,
    PointKeywords,
    criteria_of,
    only_criterion,
)
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import open_source
from caltech_eval.loading.image_names import NameIndex
from caltech_eval.messages import listed, option
from caltech_eval.output.drawn_boxes import Pictures
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.frame_grid import frame_grid
from caltech_eval.output.table_cells import cell_text, printable, threshold_cell
from caltech_eval.scoring.result import Result

FRAMES = 3
_USUAL_FPPI = Criterion("fppi", 0.1)


class CaptionedFigure(NamedTuple):
    figure: Figure
    caption: str  # which frames were chosen, and at which thresholds


def draw(
    results: Result | Sequence[Result],
    pictures: Path,
    *,
    image: str | Sequence[str] = (),
    frames: int | None = None,
    width: Literal["single", "double"] | float | None = None,
    height: float | None = None,
    font: str | None = None,
    font_size: float | None = None,
    **point: Unpack[PointKeywords],
) -> Figure:
    """Draw frames with their boxes: a row for each frame, and a column for each detector.

    Parameters
    ----------
    results : Result, or list of Result
        On one subset of the same ground truth.
    pictures : path
        A folder of images or .seq videos.
    image : str, or list of str
        The names of the images to draw. By default, those where the detectors differ most, or
        one detector's worst.
    frames : int, optional
        How many to choose, if none is named; 3 by default.
    width, height, font, font_size : optional
        As for `plot`.
    **point
        The operating point: `score`, `precision`, `fppi` or `best_f1`. By default that is each
        result's own, or else 0.1 FPPI or, where the protocol's score is a precision, the best F1.

    Returns
    -------
    matplotlib.figure.Figure
        At its printed size. Its `get_label()` says which frames and thresholds were taken.

    Examples
    --------
    >>> other = ce.evaluate(truth, ce.load_detections(DEMO / "res/Sliding-window", truth))
    >>> figure = ce.draw([other, result], DEMO / "pictures", frames=2)
    >>> figure.get_label().partition(",")[0]
    'The 2 frames where the detectors differ most'
    >>> ce.save_plot(figure, "examples.pdf")
    """
    style = {"width": width, "height": height, "font": font, "font_size": font_size}
    figure, caption = drawing_of(
        [results] if isinstance(results, Result) else results,
        pictures,
        FigureOptions.of(style),
        [image] if isinstance(image, str) else image,
        frames,
        criteria_of(**point),
    )
    figure.set_label(caption)
    return figure


def drawing_of(
    results: Sequence[Result],
    pictures: Path,
    options: FigureOptions,
    image_names: Sequence[str] = (),
    frames: int | None = None,
    criteria: Sequence[Criterion] = (),
) -> CaptionedFigure:
    """Without names, so many frames are chosen. Without criteria, each result has its own."""
    _check(results, image_names, frames)
    results = [_at_point(result, criteria) for result in results]
    images = results[0].truth.images
    source = open_source(pictures)
    available = Pictures(source, images)
    exists = available.exist()
    if not exists.any():
        raise InputError(
            f"{source.where} has no picture of a scored image, such as {images.names[0]!r}. "
            "Name image files as the annotations do, and videos as in set06/V000.seq."
        )

    if image_names:
        chosen = [_image_named(name, images, exists, source.where) for name in image_names]
        which = "The frames that were named" if len(chosen) > 1 else "The frame that was named"
    else:
        chosen, reason = choose_frames(results, exists, frames or FRAMES)
        which = _how_chosen(len(chosen), reason, images, exists)
    names = ", ".join(images.names[image] for image in chosen)
    caption = printable(f"{which}: {names}. {_thresholds(results)}")
    opened = dict(available.open(set(chosen)))
    rows = [(image, opened[image]) for image in chosen]
    return CaptionedFigure(frame_grid(results, rows, options), caption)


def _check(results: Sequence[Result], image_names: Sequence[str], frames: int | None) -> None:
    if not results:
        raise InputError("There is no result to draw.")
    if len({(one.fingerprint, one.truth.images.names) for one in results}) > 1:
        raise InputError("Results can be drawn together only on one subset of one ground truth.")
    if frames is None:
        return
    if image_names:
        raise InputError(f"Give {option('image')} or {option('frames')}, not both.")
    if not isinstance(frames, Integral) or frames < 1:
        raise InputError(f"{option('frames')} must be a whole number, 1 or more.")


def _at_point(result: Result, criteria: Sequence[Criterion]) -> Result:
    # Where AP is the score, images hold many objects of many classes, and 0.1 FPPI would hide most.
    usual = _USUAL_FPPI if result.metric().lower_is_better else BEST_F1
    criterion = only_criterion(criteria or result.criteria or [usual], "A drawing")
    return replace(result, criteria=(criterion,))


def _image_named(name: str, images: Images, exists: Bools, where: str) -> int:
    places = NameIndex(images.names).candidates(str(name))
    if not places:
        raise InputError(
            f"No scored image is named {name!r}. Their names are like {images.names[0]!r}."
        )
    if len(places) > 1:
        choices = listed(images.names[place] for place in places)
        raise InputError(f"{name!r} may be any of {choices}. Give the whole name.")
    if not exists[places[0]]:
        raise InputError(f"{where} has no picture of {images.names[places[0]]!r}.")
    return places[0]


def _how_chosen(count: int, reason: str, images: Images, exists: Bools) -> str:
    among = f"of {len(images):,}" if exists.all() else f"of the {exists.sum():,} with a picture"
    if count == 1:
        return f"The frame {reason}, {among}"
    apart = ", avoiding neighbours in a video" if images.videos else ""
    return f"The {count} frames {reason}, {among}{apart}"


def _thresholds(results: Sequence[Result]) -> str:
    at_point: dict[str, list[str]] = {}
    for result in results:
        at_point.setdefault(result.operating_point.at, []).append(_kept_by(result))
    sentences = [f"At {at}, {', '.join(kept)}." for at, kept in at_point.items()]
    if len(results[0].truth.classes) > 1:
        sentences.append("A detector has one threshold for all classes.")
    return " ".join(sentences)


def _kept_by(result: Result) -> str:
    point = result.operating_point
    if not point.is_reached:
        return f"{result.detector} keeps no detection"
    if isnan(point.next_score):
        return f"{result.detector} keeps all its detections"
    return f"{result.detector} keeps scores from {cell_text(threshold_cell(point))}"
