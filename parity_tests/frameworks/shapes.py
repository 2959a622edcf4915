"""Wide and upright images, for a framework's own preprocessing to resize and pad.

The model returns its own targets, so it must score 1. Some boxes are so small that a shift of one
pixel shows.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from support import write

SIZES = [(300, 170), (140, 260), (333, 111), (200, 200)]
CLASSES = ["person", "car"]
LABELS = [0, 1, 0]
STRICT = {"overlap": 0.97}


def name(image):
    return f"shape{image}"


def corners(image):
    width, height = SIZES[image]
    return [
        [10, 12, 22, 36],
        [40 + image, 30, 120, 90],
        [width - 20, height - 40, width - 6, height - 8],
    ]


def records(image):
    boxes = np.array(corners(image), float).tolist()  # detectron2 would round whole numbers again
    return [
        {"image_id": image, "category_id": label, "bbox": [x1, y1, x2 - x1, y2 - y1]}
        | {"id": 10 * image + place + 1, "area": (x2 - x1) * (y2 - y1), "iscrowd": 0}
        for place, ((x1, y1, x2, y2), label) in enumerate(zip(boxes, LABELS, strict=True))
    ]


def picture(image):
    width, height = SIZES[image]
    return Image.fromarray(
        np.random.default_rng(image).integers(255, size=(height, width, 3), dtype="u1")
    )


def _voc(image):
    size = "<size><width>{}</width><height>{}</height><depth>3</depth></size>".format(*SIZES[image])
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    objects = [
        f"<object><name>{CLASSES[label]}</name><difficult>0</difficult>{box.format(*own)}</object>"
        for own, label in zip(corners(image), LABELS, strict=True)
    ]
    return f"<annotation>{size}{''.join(objects)}</annotation>"


def _yolo(image):
    box = np.array(corners(image)) / np.tile(SIZES[image], 2)
    rows = np.c_[LABELS, (box[:, :2] + box[:, 2:]) / 2, box[:, 2:] - box[:, :2]]
    return "\n".join("{:.0f} {} {} {} {}".format(*row) for row in rows)


def write_files():
    """As COCO's gt.json, as the folder VOC2012, and as set/data.yaml."""
    every = range(len(SIZES))
    for image in every:
        for folder in ("VOC2012/JPEGImages", "set/images/val"):
            picture(image).save(write(f"{folder}/{name(image)}.jpg"))
        write(f"VOC2012/Annotations/{name(image)}.xml", _voc(image))
        write(f"set/labels/val/{name(image)}.txt", _yolo(image))
    write("VOC2012/ImageSets/Main/val.txt", "\n".join(map(name, every)))
    splits = "train: images/val\nval: images/val"
    write("set/data.yaml", f"path: {Path('set').absolute()}\n{splits}\nnames: {CLASSES}")
    images = [
        {"id": image, "file_name": f"{name(image)}.jpg", "width": width, "height": height}
        for image, (width, height) in enumerate(SIZES)
    ]
    categories = [{"id": label, "name": text} for label, text in enumerate(CLASSES)]
    annotations = [one for image in every for one in records(image)]
    write("gt.json", {"images": images, "annotations": annotations, "categories": categories})
