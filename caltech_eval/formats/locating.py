"""Which of the ground truth's images a detection belongs to. -1 stands for a frame that is not scored."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from caltech_eval.boxes import Bools, GroundTruth, Images, Ints
from caltech_eval.boxes.images import Frames, parse_frames, video_name, without_extension
from caltech_eval.errors import FrameShiftError, InputError, listed
from caltech_eval.formats.caltech_datasets import known_frames
from caltech_eval.formats.options import Options

_FRAMES_PER_VIDEO = 10**7


def look_up(values: Ints, known: Ints) -> Ints:
    """Each value's position among the known ones, or -1."""
    if not len(known):
        return np.full(len(values), -1)
    order = np.argsort(known, kind="stable")
    position = order[np.minimum(np.searchsorted(known[order], values), len(known) - 1)]
    return np.where(known[position] == values, position, -1)


def match_names(names: Sequence[str], known: Sequence[str]) -> Ints:
    """Each name's position among the known ones, or -1, allowing for extensions, folders and letter case."""
    exact = {name: position for position, name in enumerate(known)}
    if exact.keys() >= set(names):
        return np.array([exact[name] for name in names], dtype=np.int64)

    def spellings(name: str) -> list[str]:
        parts = without_extension(unicodedata.normalize("NFC", name)).split("/")
        tails = ["_".join(parts[start:]) for start in range(len(parts))]
        return list(dict.fromkeys(tails + [tail.casefold() for tail in tails]))

    pairs = [(spelling, position) for position, name in enumerate(known) for spelling in spellings(name)]
    uses = Counter(spelling for spelling, _ in pairs)
    index = {spelling: position for spelling, position in pairs if uses[spelling] == 1}
    found = (next((index[spelling] for spelling in spellings(name) if spelling in index), -1) for name in names)
    return np.fromiter(found, dtype=np.int64)


def _unknown_image(where: str, name: str, images: Images) -> InputError:
    from difflib import get_close_matches

    shown = "/".join(name.split("/")[-3:])
    nearest = get_close_matches(without_extension(shown), images.names[:20_000], 1, 0)
    return InputError(
        f"{where} has detections for the image {shown!r}, which the ground truth lacks; the nearest name there is "
        f"{nearest[0]!r}. Use the same names in both, or list every image, empty ones too, with --images."
    )


def locate_names(names: Sequence[str], truth: GroundTruth, options: Options, where: str) -> tuple[Ints, str]:
    """The image behind each name, and how the names were read."""
    frames, own = parse_frames(names), truth.images.frames
    by_frame = frames is not None and own is not None and own.base is not None
    if not by_frame or (frames and frames.base is None and options.frame_base is None):
        index = match_names(names, truth.images.names)
        # A bare frame number is no name: every video has it.
        if (index >= 0).all() and (frames is None or own is None or (frames.video == own.video[index]).all()):
            return index, "images by name"
    if frames is None or not by_frame:
        index = match_names(names, truth.images.names)
        # One stray name among frame names must not get the blame for all.
        stray = [name for name, at in zip(names, index, strict=True) if at < 0 and not parse_frames([name])]
        raise _unknown_image(where, (stray or [names[int(np.argmin(index))]])[0], truth.images)
    index, unscored, how = locate_frames(frames, truth, options, where)
    if not (known := (index >= 0) | unscored).all():
        raise _unknown_image(where, names[int(np.argmin(known))], truth.images)
    return index, how


def locate_frames(frames: Frames, truth: GroundTruth, options: Options, where: str) -> tuple[Ints, Bools, str]:
    """Each frame's image, whether it is a frame that the ground truth leaves out on purpose, and how it was read."""
    own = known_frames(truth.images)
    scored, annotated = own.video * _FRAMES_PER_VIDEO + own.from_one, np.isin(frames.video, own.video)

    def under(base: int) -> Ints:
        number = np.clip(frames._replace(base=base).from_one, 0, _FRAMES_PER_VIDEO - 1)
        return look_up(frames.video * _FRAMES_PER_VIDEO + number, scored)

    base = frames.base if options.frame_base is None else options.frame_base
    if base is None:
        fitting = [base for base in (0, 1) if (under(base)[annotated] >= 0).all()]
        if len(fitting) != 1 and frames.number.min() > 0 and annotated.any():
            raise InputError(
                f"The names in {where} do not settle whether frames count from 0 or from 1. "
                "Give --frame-base 0 if a video's first frame is called 0, or --frame-base 1."
            )
        base = fitting[0] if len(fitting) == 1 else 0
    index = under(base)
    if annotated.any() and (index < 0).all():
        better = [other for other in (0, 1) if (under(other) >= 0).any()]
        raise FrameShiftError(
            f"No detection in {where} lies on a scored frame: it has frames {listed(np.unique(frames.number), 3)}, "
            f"but counted from {base} the scored ones are {listed(np.unique(own.from_one) - 1 + base, 3)}. "
            + (f"If it counts from {better[0]}, give --frame-base {better[0]}." if better else "Check --step.")
        )
    silent = annotated & ~np.isin(frames.video, frames.video[index >= 0])
    for other in (base - 1, base + 1) if silent.any() else ():
        # One stray row is the kit's way to say "no detections". Several that are all one off are a mistake.
        near = silent & (under(other) >= 0)
        if len(np.unique(frames.number[near])) > 2 and near.sum() > 0.5 * silent.sum():
            raise InputError(
                f"In {where}, {listed(map(video_name, np.unique(frames.video[near])), 3)} count frames from {other} "
                f"and the other videos from {base}. Number them all alike."
            )
    between = annotated & (frames._replace(base=base).from_one % own.step != 0)
    return index, between | np.isin(frames.video, list(truth.other_videos)), f"frames from {base}"


def locate_numbers(
    numbers: Ints, truth: GroundTruth, options: Options, where: str, ids: Ints | None = None
) -> tuple[Ints, str]:
    """Images by their `ids` or, without ids or with a frame base, by their position."""
    how = "images by id"
    if ids is None or options.frame_base is not None:
        base = 1 if options.frame_base is None else options.frame_base
        ids, how = np.arange(len(truth.images)) + base, f"images numbered from {base}"
    index = look_up(numbers, ids)
    if (index < 0).any():
        stray = numbers[np.argmin(index)]
        base = int(stray > ids.max())
        shifted = stray in (ids.min() - 1, ids.max() + 1) and base != ids.min()
        raise (FrameShiftError if shifted else InputError)(
            f"{where} has detections for image {stray:.15g}, but the ground truth's run from {ids[0]} "
            f"({truth.images.names[0]!r}) to {ids[-1]} ({truth.images.names[-1]!r}). "
            + (
                f"If it counts from {base}, give --frame-base {base}."
                if shifted
                else "Check that they belong together."
            )
        )
    return index, how
