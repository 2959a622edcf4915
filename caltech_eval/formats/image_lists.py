"""What annotation files leave unsaid about their images: which there are, their sizes and their frame numbers."""

import io
import os
import re
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import GroundTruth, Images
from caltech_eval.boxes.images import parse_frames, without_extension
from caltech_eval.errors import InputError
from caltech_eval.formats.caltech_datasets import DATASETS, select_videos, usa_test_images
from caltech_eval.formats.locating import match_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import images_of
from caltech_eval.formats.source import File, Source, open_source, parsing

PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
# These formats need have no entry for an image without objects.
_SPARSE = ("yolo", "text", "csv", "voc")
NIGHT_VIDEOS = 9000  # KAIST's test set is by day before set09, and by night from there
_KAIST_STEP, _KAIST_SIZE, _PADDED_SIZE = 20, (640, 512), (640, 640)


def picture_size(file: File) -> tuple[int, int]:
    from PIL import ExifTags, Image

    with parsing(file.where, "a picture"), Image.open(io.BytesIO(file.read())) as picture:
        turned = picture.format == "JPEG" and picture.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return (picture.height, picture.width) if turned else picture.size


def padded_size(name: str) -> tuple[int, int] | None:
    """One converter pads Caltech's frames at the bottom to a square, and its fractions are of that."""
    return _PADDED_SIZE if re.search(r"_V\d{3}_\d+_squared", name) else None


def describe_images(truth: GroundTruth, options: Options, where: str) -> GroundTruth:
    if options.images:
        source = open_source(options.images)
        is_list = source.alone and not source.having(*PICTURES, ".seq")
        truth = with_image_list(truth, source.files[0]) if is_list else describe_pictures(truth, source)
    if truth.images.frames is not None and not truth.dataset:
        truth = _as_video_frames(truth, options, where)
    elif (options.dataset or options.step) and not truth.dataset:
        raise InputError(f"--dataset and --step need video frames, and the images of {where} are not named as such.")
    if options.image_size:
        truth = replace(truth, images=replace(truth.images, sizes=np.tile(options.image_size, (len(truth.images), 1))))
    return truth


def read_image_list(file: File) -> tuple[Images, bool]:
    """The images, and whether the list numbers them. A line is a name, perhaps with an index or with a size."""
    lines = [re.fullmatch(r'"?(.*?)"?((?:[\s,;]+-?\d{1,9}){0,2})[,;]*', line) for line in file.lines()]
    rows = [(line[1], [int(number) for number in re.findall(r"-?\d+", line[2])]) for line in lines if line and line[1]]
    if rows and rows[-1][1]:  # a header has no numbers
        rows = [row for row in rows if row[1]]
    if not (listing := dict(rows)):
        raise InputError(f"{file.where} lists no image. Write a name on each line.")
    names, numbers = list(listing), list(listing.values())
    sizes = [pair if len(pair) == 2 else [np.nan, np.nan] for pair in numbers]
    indices = [pair[0] for pair in numbers if len(pair) == 1]
    ids = indices if len(set(indices)) == len(names) else None
    return Images.named([without_extension(name) for name in names], sizes, ids), ids is not None


def with_image_list(truth: GroundTruth, file: File) -> GroundTruth:
    images, numbered = read_image_list(file)
    return _over(truth, images, file.where, keep_ids=not numbered)


def _read_images_alone(source: Source, options: Options) -> GroundTruth:
    if source.files and source.having(*PICTURES):
        images = images_of(source.having(*PICTURES))[1]
    else:
        images = read_image_list(source.the(".txt", ".csv"))[0]
    nothing = np.zeros(0, dtype=np.int64)
    truth = GroundTruth(images=images, image=nothing, box=np.zeros((0, 4)), label=nothing, classes=())
    return describe_pictures(truth, source) if source.having(*PICTURES) else truth


def describe_pictures(truth: GroundTruth, source: Source) -> GroundTruth:
    pictures = source.having(*PICTURES)
    if not pictures and not source.having(".seq"):
        raise InputError(f"{source.where} holds no pictures. Give --images a folder of them, or a list of names.")
    index = match_names([file.full_name for file in pictures], truth.images.names)
    if truth.format in _SPARSE and (index < 0).any():
        more = [without_extension(file.name) for file, at in zip(pictures, index, strict=True) if at < 0]
        if len(more) == len(pictures):
            raise InputError(f"No picture in {source.where} is named like the annotated {truth.images.names[0]!r}.")
        truth = _over(truth, Images.named(sorted([*truth.images.names, *more])), source.where, False)
        index = match_names([file.full_name for file in pictures], truth.images.names)
    sizes = truth.images.sizes.copy()
    for file, at in zip(pictures, index.tolist(), strict=True):
        if at >= 0 and np.isnan(sizes[at, 0]):
            sizes[at] = picture_size(file)
    return replace(truth, images=replace(truth.images, sizes=sizes))


def _over(truth: GroundTruth, wanted: Images, where: str, keep_ids: bool) -> GroundTruth:
    """The same annotations over another list of images."""
    old = match_names(wanted.names, truth.images.names)
    annotated = np.flatnonzero(old >= 0)
    if len(annotated) < (1 if truth.format in _SPARSE else len(wanted)):
        stray = wanted.names[int(np.argmin(old))]
        raise InputError(f"{where} lists {stray!r}, but the ground truth has names such as {truth.images.names[:1]}.")
    if len(np.unique(old[annotated])) < len(annotated):
        raise InputError(f"{where} lists an image twice, under different spellings. List each once.")
    kept = truth.on_images(old[annotated])
    sizes, names = np.full((len(wanted), 2), np.nan), list(wanted.names)
    sizes[annotated] = kept.images.sizes
    for at, name in zip(annotated.tolist(), kept.images.names, strict=True):
        names[at] = name
    ids = kept.images.ids if keep_ids and truth.format not in _SPARSE else wanted.ids
    truth = replace(kept, images=replace(wanted, names=tuple(names), ids=ids).with_sizes(sizes))
    note = f"images from {os.path.basename(where)}, {len(wanted) - len(annotated):,} of them without annotations"
    return replace(truth, image=annotated[kept.image]).noting(note)


def _as_video_frames(truth: GroundTruth, options: Options, where: str) -> GroundTruth:
    """Images named like set06_V000_I00029 are Caltech's or KAIST's, which fixes their size and usual protocol."""
    frames = parse_frames(truth.images.names)
    assert frames is not None
    base = frames.base if options.frame_base is None else options.frame_base
    if base is None:
        sampled = [base for base in (0, 1) if frames._replace(base=base).step % 10 == 0]
        base = 0 if frames.number.min() == 0 else next(iter(sampled), None)
    frames, images = frames._replace(base=base), replace(truth.images, frame_base=base)
    kaist = (
        frames.step == _KAIST_STEP or frames.video.max() >= 11_000 or (truth.protocol == "kaist" and frames.step % 30)
    )
    size = padded_size(images.names[0]) or (_KAIST_SIZE if kaist else DATASETS["Usa"].image_size)
    protocol = "kaist" if kaist else "caltech-csp" if truth.format == "bbgt" else "caltech"
    if kaist and truth.format == "bbgt":  # as in the benchmark's JSON annotations, which results refer to
        images = replace(images, ids=np.arange(len(images)))
    truth = replace(truth, images=images.with_sizes(np.array(size)), protocol=protocol)
    if options.dataset or options.step:
        selection = select_videos(frames.video.tolist(), options, where)
        chosen = np.isin(frames.video, selection.videos) & (frames.from_one % selection.step == 0)
        return replace(replace(truth.on_images(chosen), **selection.described), protocol=protocol)
    if not kaist and frames.video.min() >= 6000 and len(images) != (full := len(usa_test_images())):
        caveat = f"This is not the full benchmark: it has {len(images):,} images, and UsaTest has {full:,}."
        return replace(truth, caveats=(*truth.caveats, caveat))
    return truth


# Never guessed. It lets detections be converted without annotations.
TRUTH = [Reader("images", "pictures, or a list of their names", lambda source: False, _read_images_alone)]
