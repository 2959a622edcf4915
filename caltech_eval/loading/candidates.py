"""Every way in which a source of detections can be read, and the choice among them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Decision, Detections, Floats, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import text_files
from caltech_eval.formats.common.format import (
    Format,
    Hints,
    Reading,
    WrongFormatError,
    WrongRowError,
)
from caltech_eval.formats.common.frame_names import padded_size
from caltech_eval.formats.registry import detection_reader
from caltech_eval.loading import meanings
from caltech_eval.loading.best_reading import Sample, best_fitting
from caltech_eval.loading.image_joins import image_joins, is_named_after_an_image
from caltech_eval.loading.image_numbers import ImageJoin
from caltech_eval.loading.meanings import Meaning
from caltech_eval.loading.options import Options
from caltech_eval.loading.recognition import possible_formats, refuse_other_side
from caltech_eval.messages import option

_ONLY_ONE = "no other reading is possible"


class Candidate(NamedTuple):
    reading: Reading[Detections]
    meaning: Meaning
    join: ImageJoin

    @property
    def is_default(self) -> bool:
        return self.reading.is_default and self.meaning.is_documented and self.join.is_default

    def boxes(self, truth: GroundTruth) -> Detections:
        """Over the ground truth's images, and still in the file's units."""
        own = self.reading.boxes.images
        images = truth.images
        if np.isnan(images.sizes).any() and not np.isnan(own.sizes).all():
            sizes = np.full((len(images) + 1, 2), np.nan)  # the last is for unscored frames
            sizes[self.join.place] = own.sizes
            images = images.with_sizes(sizes[:-1])
        if size := padded_size(own.names):
            images = replace(images, sizes=np.tile(size, (len(images), 1)))
        found = meanings.with_meaning(self.reading.boxes, self.meaning)
        return found.over(images, self.join.place).deciding(self.join.decision)


def read_candidates(
    source: Source, truth: GroundTruth, options: Options, hints: Hints
) -> list[Candidate]:
    """The readings that the whole input allows, the default first."""
    readings: list[Reading[Detections]] = []
    errors: list[InputError] = []
    formats = list(_formats(source, truth, options))
    for format in formats:
        try:
            readings += _read_as(format, source, truth, options, hints)
        except WrongFormatError as error:
            errors.append(error)
    if not readings:
        if all(format.plain_rows for format in formats):
            refuse_other_side(source, hints, of_truth=False)
        raise next((error for error in errors if isinstance(error, WrongRowError)), errors[0])
    candidates = combine(_with_plausible_scores(readings), truth, options)
    if not candidates:
        raise InputError(
            f"Most rows of {source.where} make no proper box, however they are read. Say what the "
            f"columns are with {option('format')} and {option('boxes')}."
        )
    return candidates


def combine(
    readings: list[Reading[Detections]], truth: GroundTruth, options: Options
) -> list[Candidate]:
    joins: dict[tuple[str, ...], list[ImageJoin]] = {}
    candidates = []
    for reading in readings:
        # Formats that read the same files have the same images, and joining those is slow.
        images = (reading.images_by, *reading.boxes.images.names)
        if images not in joins:
            joins[images] = image_joins(reading, truth, options)
        for meaning in meanings.detection_meanings(reading, options):
            candidates += [Candidate(reading, meaning, join) for join in joins[images]]
    # Of the documented readings, those that need no guess at the convention come first.
    return sorted(candidates, key=lambda one: (not one.is_default, _is_a_fallback(one)))


def _is_a_fallback(candidate: Candidate) -> bool:
    return candidate.reading.convention_is_open and candidate.meaning.convention != "xyxy"


def _formats(source: Source, truth: GroundTruth, options: Options) -> Iterator[Format]:
    formats = list(possible_formats(source, options, of_truth=False))
    if len({format.plain_rows for format in formats}) < 2:
        return iter(formats)
    # A lone file that is named after an image holds that image's boxes. Any other holds all.
    (file,) = text_files(source)
    wanted = "file per image" if is_named_after_an_image(file.full_name, truth) else "one file"
    return (format for format in formats if format.plain_rows == wanted)


def _read_as(
    format: Format, source: Source, truth: GroundTruth, options: Options, hints: Hints
) -> Iterator[Reading[Detections]]:
    for reading in detection_reader(format.name).read(source, hints):
        if reading.confirm:
            reading.confirm(truth)
        found = replace(reading.boxes, name=source.name, format=reading.format_name or format.name)
        yield meanings.with_units(replace(reading, boxes=found, where=source.where), options)


def _with_plausible_scores(readings: list[Reading[Detections]]) -> list[Reading[Detections]]:
    """Among numbers in pixels, a column that stays between 0 and 1 is the score."""

    def has_confidences(reading: Reading[Detections]) -> bool:
        score = reading.boxes.score
        return bool(((score >= 0) & (score <= 1)).all() and (score % 1).any())

    if len(readings) < 2:
        return readings
    in_fractions = [reading for reading in readings if reading.boxes.relative]
    return in_fractions or list(filter(has_confidences, readings)) or readings


def choose_candidate(
    candidates: list[Candidate], truth: GroundTruth, options: Options
) -> Candidate:
    if truth.may_be_xywh:
        _refuse_truth_as_xywh(candidates, truth, options)
    if len(candidates) == 1:
        chosen, reason = candidates[0], _ONLY_ONE
    else:
        qualities, possible_matches = _fits(candidates, truth, options)
        default = 0 if candidates[0].is_default else None
        choice = best_fitting(qualities, possible_matches, default)
        if choice is None:
            raise candidates[0].join.error or question(candidates)
        chosen, reason = candidates[choice[0]], choice[1]
    if chosen.join.error is not None:
        raise chosen.join.error
    return _with_reason(chosen, reason, candidates)


def _fits(
    candidates: list[Candidate], truth: GroundTruth, options: Options
) -> tuple[list[Floats], int]:
    """How well each matches the boxes of a sample, and how many of those could be matched."""
    readings = [candidate.boxes(truth) for candidate in candidates]
    sample = Sample(truth, readings)
    prepare = partial(meanings.in_final_units, options=options)
    return [sample.fit(found, prepare).quality for found in readings], sample.possible_matches


def _refuse_truth_as_xywh(
    candidates: list[Candidate], truth: GroundTruth, options: Options
) -> None:
    """The ground truth's reading is never chosen by the detections, but they can put it in doubt.

    Corners that are read as x, y, w, h make larger boxes, which overlap more. So where both files
    could be read either way, that shows nothing, and detections count only as corners.
    """
    has_corners = any(
        one.reading.convention_is_open and meanings.are_all_corners(one.reading.boxes.box)
        for one in candidates
    )
    if has_corners:
        candidates = [one for one in candidates if one.meaning.convention == "xyxy"]
    if not candidates:
        return
    as_corners, _ = _fits(candidates, truth, options)
    as_xywh, possible_matches = _fits(candidates, replace(truth, convention="xywh"), options)
    best_of_each = [max(qualities, key=np.sum) for qualities in (as_corners, as_xywh)]
    choice = best_fitting(best_of_each, possible_matches, default=0)
    if choice is not None and choice[0] == 1:
        doubt = (
            f"every row can be corners, but {candidates[0].reading.where} fits x y w h much better"
        )
        raise meanings.question(truth.name, ["xywh", "xyxy"], doubt)


def _with_reason(chosen: Candidate, reason: str, candidates: list[Candidate]) -> Candidate:
    """Puts the reason into the decisions that had rivals."""
    if not chosen.meaning.reason:
        chosen = chosen._replace(meaning=chosen.meaning._replace(reason=reason))
    if any(other.join.decision != chosen.join.decision for other in candidates):
        decision = chosen.join.decision._replace(reason=reason, option="match_images")
        chosen = chosen._replace(join=chosen.join._replace(decision=decision))
    found = chosen.reading.boxes
    if any(other.reading.boxes.format != found.format for other in candidates):
        found = found.deciding(Decision(f"the columns of {found.format}", reason, "format"))
        chosen = chosen._replace(reading=replace(chosen.reading, boxes=found))
    return chosen


def question(candidates: list[Candidate]) -> InputError:
    several_formats = len({one.reading.boxes.format for one in candidates}) > 1
    several_meanings = len({one.meaning.convention for one in candidates}) > 1
    several_joins = len({one.join.choice for one in candidates}) > 1
    lines = []
    for candidate in candidates:
        found = candidate.reading.boxes
        words = []
        options = []
        if several_formats:
            words.append(detection_reader(found.format).description)
            options.append(option("format", found.format))
        if several_meanings:
            words.append(meanings.describe(candidate.meaning.convention, found.relative))
            options.append(option("boxes", candidate.meaning.convention))
        if several_joins:
            words.append(candidate.join.decision.value)
            options.append(candidate.join.choice)
        lines.append(f"\n  {' '.join(options)}   for {', '.join(words)}")
    return InputError(
        f"{candidates[0].reading.where} can be read in several ways, and the ground truth does not "
        f"settle which. Give one of these:{''.join(lines)}"
    )
