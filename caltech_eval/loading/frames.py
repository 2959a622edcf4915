"""Which of the ground truth's images a video frame is."""

from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Decision, Frames, GroundTruth, Ints
from caltech_eval.boxes.arrays import NOT_FOUND, look_up
from caltech_eval.boxes.decisions import BY_FORMAT, asked
from caltech_eval.boxes.images import video_name
from caltech_eval.errors import FrameShiftError, InputError
from caltech_eval.formats.common.frame_names import known_frames, parse_frames, scheme_of
from caltech_eval.loading.options import Options
from caltech_eval.loading.unscored import other_splits, whole_split
from caltech_eval.messages import listed, option

_BASES = (0, 1)
_FRAMES_PER_VIDEO = 10**7  # more than any video has, to make one key of a video and a frame
_STRAY_FRAMES = 2  # a row on an unscored frame is the kit's way to say "no detections"


class Located(NamedTuple):
    place: Ints  # among the ground truth's images, or NOT_FOUND
    is_unknown: Bools  # neither scored, nor left out by the ground truth on purpose
    decision: Decision


def _places(frames: Frames, base: int, scored: Frames) -> Ints:
    number = frames._replace(base=base).from_one.clip(0, _FRAMES_PER_VIDEO - 1)
    known = scored.video * _FRAMES_PER_VIDEO + scored.from_one
    return look_up(frames.video * _FRAMES_PER_VIDEO + number, known)


def locate_frames(frames: Frames, truth: GroundTruth, options: Options, where: str) -> Located:
    scored = known_frames(truth.images)
    is_annotated = np.isin(frames.video, scored.video)
    base, decision = _first_frame(frames, scored, is_annotated, options, where)
    place = _places(frames, base, scored)
    if is_annotated.any() and (place == NOT_FOUND).all():
        raise _no_scored_frame(frames, scored, base, where)
    _refuse_mixed_bases(frames, scored, base, is_annotated, place, where)
    is_between = is_annotated & (frames._replace(base=base).from_one % scored.step != 0)
    left_out = is_between | np.isin(frames.video, list(truth.other_videos))
    for others in filter(None, (whole_split(truth.images), other_splits(truth.images))):
        of_others = parse_frames(list(filter(scheme_of, others.names)))
        if of_others is not None:
            left_out |= _places(frames, base, of_others._replace(base=scored.base)) != NOT_FOUND
    return Located(place, (place == NOT_FOUND) & ~left_out, decision)


def _first_frame(
    frames: Frames, scored: Frames, is_annotated: Bools, options: Options, where: str
) -> tuple[int, Decision]:
    if options.frame_base is not None:
        return options.frame_base, asked(f"frames from {options.frame_base}", "frame_base")
    if frames.base is not None:
        return frames.base, Decision(f"frames from {frames.base}", BY_FORMAT, "frame_base")
    fitting = [
        base for base in _BASES if (_places(frames, base, scored)[is_annotated] != NOT_FOUND).all()
    ]
    if len(fitting) == 1:
        reason = "only that puts them all on scored frames"
        return fitting[0], Decision(f"frames from {fitting[0]}", reason, "frame_base")
    if frames.number.min() == 0 or not is_annotated.any():
        return 0, Decision("frames from 0", "there is a frame 0", "frame_base")
    raise InputError(
        f"The names in {where} do not settle whether frames count from 0 or from 1. Give "
        f"{option('frame_base', 0)} if a video's first frame is 0, or {option('frame_base', 1)}."
    )


def _no_scored_frame(frames: Frames, scored: Frames, base: int, where: str) -> FrameShiftError:
    better = [other for other in _BASES if (_places(frames, other, scored) != NOT_FOUND).any()]
    advice = f"Check {option('step')}."
    if better:
        advice = f"If it counts from {better[0]}, give {option('frame_base', better[0])}."
    return FrameShiftError(
        f"No detection in {where} lies on a scored frame: it has the frames "
        f"{listed(np.unique(frames.number), 3)}, but counted from {base} the scored ones are "
        f"{listed(np.unique(scored.from_one) - 1 + base, 3)}. {advice}"
    )


def _refuse_mixed_bases(
    frames: Frames, scored: Frames, base: int, is_annotated: Bools, place: Ints, where: str
) -> None:
    """Videos without a row on a scored frame, whose rows are all one frame off, are a mistake."""
    in_silent_video = is_annotated & ~np.isin(frames.video, frames.video[place != NOT_FOUND])
    if not in_silent_video.any():
        return
    for other in (base - 1, base + 1):
        one_off = in_silent_video & (_places(frames, other, scored) != NOT_FOUND)
        is_several = len(np.unique(frames.number[one_off])) > _STRAY_FRAMES
        if is_several and 2 * one_off.sum() > in_silent_video.sum():
            videos = listed(map(video_name, np.unique(frames.video[one_off])), 3)
            raise InputError(
                f"In {where}, {videos} count frames from {other} and the other videos from "
                f"{base}. Number them all alike."
            )


def refuse_frame_zero(frames: Frames, has_real_box: Bools, options: Options, where: str) -> None:
    """A file that lists every frame from 0 has rows on the scored frames too, each one late."""
    if options.frame_base is not None or frames.base != 1:
        return
    if np.isin([0, 1, 2], frames.number[has_real_box]).all():
        raise FrameShiftError(
            f"{where} has detections on frames 0, 1, 2, ..., but the kit's result files count "
            f"from 1. Give {option('frame_base', 0)} if it counts from 0, or else "
            f"{option('frame_base', 1)}."
        )
