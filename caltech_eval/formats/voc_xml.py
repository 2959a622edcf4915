"""XML annotations: PASCAL VOC's, ILSVRC's, and CVAT's single file."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Images, encode, owners
from caltech_eval.errors import InputError, listed
from caltech_eval.formats.class_lists import class_ids, named, truth_class_names
from caltech_eval.formats.image_lists import PICTURES, describe_pictures, with_image_list
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import images_of
from caltech_eval.formats.source import File, Source, open_file, parsing
from caltech_eval.formats.writing import Written, file_stems, rows_text

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_IMAGE_SETS = [f"ImageSets/Main/{name}.txt" for name in ("test", "val", "trainval", "train")]


class Picture(NamedTuple):
    size: list[float]
    objects: list[tuple[str, list[float], bool]]  # name, corners, difficult


def _parse(file: File) -> "Element":
    from xml.etree import ElementTree

    data = file.read()
    if b"<!ENTITY" in data:
        raise ValueError("it defines entities, which annotations have no use for")
    return ElementTree.fromstring(data.lstrip())


def _text(element: "Element", tag: str) -> str:
    if not (text := (element.findtext(tag) or "").strip()):
        raise ValueError(f"an object has no <{tag}>")
    return text


def _voc_picture(file: File) -> Picture:
    with parsing(file.where, "a VOC annotation"):
        root = _parse(file)
        if root.tag != "annotation":
            raise ValueError(f"its root is <{root.tag}>, not <annotation>")
        objects = [
            (
                _text(item, "name"),
                [float(_text(item, f"bndbox/{corner}").replace(",", ".")) for corner in _CORNERS],
                item.findtext("difficult", "").strip().lower() in ("1", "true"),
            )
            for item in root.findall("object")  # not the parts within them
        ]
        return Picture([float(root.findtext(f"size/{side}", "").strip() or 0) for side in ("width", "height")], objects)


def _truth(images: Images, pictures: list[Picture], source: Source, options: Options) -> GroundTruth:
    objects = [item for picture in pictures for item in picture.objects]
    names, notes = truth_class_names(source, options, levels=1)
    label, classes = named(*encode([name for name, _, _ in objects]), names, source.where)
    truth = GroundTruth(
        images=Images.named(images.names, [picture.size for picture in pictures]),
        image=owners([picture.objects for picture in pictures]),
        box=np.array([corners for _, corners, _ in objects]).reshape(-1, 4),
        convention="xyxy",
        label=label,
        classes=classes,
        class_ids=class_ids(names),
        class_codes=names,
        fields={"difficult": np.array([difficult for _, _, difficult in objects], dtype=bool)},
        format="voc",
        protocol="ilsvrc" if any(key.startswith("n0") for key in names) else "voc2012",
        notes=notes,
    )
    listed_count = len(set(names.values()))
    if not names or listed_count == len(classes):
        return truth
    # The kits score the classes of their list and pass over any other object.
    caveat = f"Not in the class list, so not scored: {listed(classes[listed_count:])}."
    return replace(truth.take(label < listed_count), classes=classes[:listed_count], caveats=(caveat,))


def _read_voc(source: Source, options: Options) -> GroundTruth:
    files, images = images_of(source.expecting(".xml"))
    truth = _truth(images, [_voc_picture(file) for file in files], source, options)
    lists = ["val.txt"] if truth.protocol == "ilsvrc" else _IMAGE_SETS
    found = [file for file in source.having(".txt") if file.name.endswith(tuple(lists))]
    found = found or [file for name in lists for file in source.above(name, 1)]
    if len(found) > 1 and not options.images:
        raise InputError(
            f"{source.where} has several image sets. Name the one to score, as in --images {found[0].where}."
        )
    if found and not options.images:
        return with_image_list(truth, found[0])
    # labelImg keeps pictures beside their annotations, and writes none for a picture without objects.
    beside = [file for file in source.having(*PICTURES) if os.path.dirname(file.name) == os.path.dirname(files[0].name)]
    if beside and not options.images:
        return describe_pictures(truth, replace(source, files=beside))
    return truth


def with_blacklist(truth: GroundTruth, options: Options) -> GroundTruth:
    """ILSVRC's pairs of an image's index and a WordNet id."""
    if not options.blacklist:
        return truth
    file = open_file(options.blacklist)
    images = dict(zip(map(str, truth.images.ids.tolist()), truth.images.names, strict=True))
    classes = {name: name for name in truth.classes} | dict(truth.class_codes)
    with parsing(file.where, "a blacklist of image indices and class codes that the ground truth has"):
        pairs = (line.replace(",", " ").replace(";", " ").split() for line in file.lines())
        unscored = frozenset((images[image], classes[code]) for image, code in pairs if image in images)
    return replace(truth, unscored=unscored).noting(f"{len(unscored):,} blacklisted pairs")


def _read_cvat(source: Source, options: Options) -> GroundTruth:
    file = source.the(".xml")
    with parsing(file.where, "CVAT's XML"):
        entries = _parse(file).findall("image")
        pictures = [
            Picture(
                [float(entry.attrib[side]) for side in ("width", "height")],
                [
                    (box.attrib["label"], [float(box.attrib[key]) for key in ("xtl", "ytl", "xbr", "ybr")], False)
                    for box in entry.findall("box")
                ],
            )
            for entry in entries
        ]
        return _truth(Images.named([entry.attrib["name"] for entry in entries]), pictures, source, options)


def write_truth(truth: GroundTruth) -> Iterator[Written]:
    from xml.etree import ElementTree

    def add(parent: "Element", tag: str, **children: object) -> "Element":
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            ElementTree.SubElement(element, name).text = value if isinstance(value, str) else rows_text([[value]])[:-1]
        return element

    stems, roots = file_stems(truth.images), [ElementTree.Element("annotation") for _ in truth.images.names]
    for root, stem, (width, height) in zip(roots, stems, np.nan_to_num(truth.images.sizes).tolist(), strict=True):
        ElementTree.SubElement(root, "filename").text = f"{stem}.jpg"
        add(root, "size", width=width, height=height, depth=3)
    flagged = truth.flagged.tolist()
    for image, name, box, flag in zip(truth.image, truth.label_names, truth.xyxy.tolist(), flagged, strict=True):
        item = add(roots[image], "object", name=name, pose="Unspecified", truncated=0, difficult=int(flag))
        add(item, "bndbox", **dict(zip(_CORNERS, box, strict=True)))
    for stem, root in zip(stems, roots, strict=True):
        ElementTree.indent(root)
        yield f"Annotations/{stem}.xml", ElementTree.tostring(root, "unicode") + "\n"
    yield _IMAGE_SETS[0], "".join(f"{stem}\n" for stem in stems)


def write_detections(detections: Detections) -> Iterator[Written]:
    stems, numbers = file_stems(detections.images), np.column_stack([detections.score, detections.xyxy])
    for name in detections.used_classes or detections.classes:
        own = detections.label == detections.classes.index(name)
        rows = ([stems[image], *row] for image, row in zip(detections.image[own], numbers[own].tolist(), strict=True))
        yield f"comp4_det_test_{name}.txt", rows_text(rows)


TRUTH = [
    Reader(
        "cvat",
        "CVAT's XML",
        lambda source: any(b"<annotations>" in f.head() for f in source.having(".xml")[:1]),
        _read_cvat,
    ),
    Reader("voc", "VOC XML", lambda source: source.having(".xml"), _read_voc),
]
