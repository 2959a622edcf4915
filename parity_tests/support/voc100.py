"""100 images of PASCAL VOC and a detector's boxes, rewritten as each reference program read them.

The numbers are never shifted. Nothing here uses the readers that are under test.
"""

import shutil
import struct
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from support import FIXTURES, write

CORNERS = ("xmin", "ymin", "xmax", "ymax")
CRC_OFFSET = 0xA282EAD8  # of TFRecord's checksums
BYTES_LIST, FLOAT_LIST, INT64_LIST = 1, 2, 3  # the field numbers of tf.train.Feature


class Box(NamedTuple):
    label: str
    corners: list[float]
    difficult: int = 0
    score: float = 0.0


class Image(NamedTuple):
    name: str
    width: int
    height: int
    objects: list[Box]
    detections: list[Box]


def read_classes(public):
    return (public / "formats/voc.names").read_text().split()


def read_object(element):
    corners = [float(element.findtext(f"bndbox/{corner}")) for corner in CORNERS]
    return Box(element.findtext("name"), corners, difficult=int(element.findtext("difficult")))


def read_detections(path, classes):
    rows = np.loadtxt(path, ndmin=2).tolist() if path.exists() else []
    return [Box(classes[int(label)], corners, score=score) for label, score, *corners in rows]


def read_images(public):
    classes = read_classes(public)
    for path in sorted(public.glob("voc/voc100/Annotations/*.xml")):
        annotation = ElementTree.parse(path)
        yield Image(
            path.stem,
            int(annotation.findtext("size/width")),
            int(annotation.findtext("size/height")),
            [read_object(element) for element in annotation.findall("object")],
            read_detections(public / f"formats/dets/abs_xyx2y2/{path.stem}.txt", classes),
        )


def line(*words, separator=" "):
    return separator.join(map(str, words)) + "\n"


def fractions(box, image):
    return np.divide(box.corners, [image.width, image.height] * 2).tolist()


def as_image_sizes(public, path):
    rows = [("image", "width", "height")]
    rows += [(image.name, image.width, image.height) for image in read_images(public)]
    write(path, "".join(line(*row, separator=",") for row in rows))


def as_voc_kit(public, folder):
    images = list(read_images(public))
    shutil.copytree(public / "voc/voc100/Annotations", folder / "Annotations")
    shutil.copy(public / "voc/voc100/classes.txt", folder)
    write(folder / "ImageSets/Main/test.txt", "".join(line(image.name) for image in images))
    for label in read_classes(public):
        lines = [
            line(image.name, box.score, *box.corners)
            for image in images
            for box in image.detections
            if box.label == label
        ]
        write(folder / f"results/comp4_det_test_{label}.txt", "".join(lines))


def as_cartucho(public, folder):
    for image in read_images(public):
        objects = [
            line(box.label, *box.corners, *["difficult"] * box.difficult) for box in image.objects
        ]
        detections = [line(box.label, box.score, *box.corners) for box in image.detections]
        write(folder / f"ground-truth/{image.name}.txt", "".join(objects))
        write(folder / f"detection-results/{image.name}.txt", "".join(detections))


def as_coco(public, folder):
    ids = {label: number for number, label in enumerate(read_classes(public), 1)}

    def entry(image_id, box):
        left, top, right, bottom = box.corners
        bbox = [left, top, right - left, bottom - top]
        return {"image_id": image_id, "category_id": ids[box.label], "bbox": bbox}

    images, annotations, results = [], [], []
    for image_id, image in enumerate(read_images(public), 1):
        size = {"width": image.width, "height": image.height}
        images.append({"id": image_id, "file_name": f"{image.name}.jpg"} | size)
        annotations += [entry(image_id, box) for box in image.objects]
        results += [entry(image_id, box) | {"score": box.score} for box in image.detections]
    for number, annotation in enumerate(annotations, 1):
        _, _, width, height = annotation["bbox"]
        annotation |= {"id": number, "area": width * height, "iscrowd": 0}
    categories = [{"id": number, "name": label} for label, number in ids.items()]
    truth = {"images": images, "annotations": annotations, "categories": categories}
    write(folder / "gt.json", truth)
    write(folder / "dt.json", results)


# ---- TensorFlow's files, written without TensorFlow


def varint(number):
    """Seven bits to a byte, the lowest first. The eighth bit says that more follow."""
    higher, lowest = divmod(number, 128)
    return bytes([lowest + 128]) + varint(higher) if higher else bytes([lowest])


def field(number, content):
    """A field of a protocol buffer, of the kind that states its length."""
    return varint(number << 3 | 2) + varint(len(content)) + content


def floats(values):
    return field(FLOAT_LIST, field(1, np.array(values, "<f4").tobytes()))


def integers(values):
    return field(INT64_LIST, field(1, b"".join(map(varint, values))))


def example(image, ids):
    features = {
        "source_id": field(BYTES_LIST, field(1, image.name.encode())),
        "object/class/label": integers(ids[box.label] for box in image.objects),
        "object/difficult": integers(box.difficult for box in image.objects),
        "object/group_of": integers(0 for _ in image.objects),
        "detection/label": integers(ids[box.label] for box in image.detections),
        "detection/score": floats([box.score for box in image.detections]),
    }
    for side, boxes in (("object", image.objects), ("detection", image.detections)):
        for place, corner in enumerate(CORNERS):
            values = [fractions(box, image)[place] for box in boxes]
            features[f"{side}/bbox/{corner}"] = floats(values)
    entries = [field(1, f"image/{key}".encode()) + field(2, one) for key, one in features.items()]
    return field(1, b"".join(field(1, entry) for entry in entries))


def with_checksum(block):
    import google_crc32c  # the frameworks' environments lack it

    crc = google_crc32c.value(block)
    return block + struct.pack("<I", ((crc >> 15 | crc << 17) + CRC_OFFSET) & 0xFFFFFFFF)


def record(payload):
    return with_checksum(struct.pack("<Q", len(payload))) + with_checksum(payload)


def as_tfrecord(public, folder):
    ids = {label: number for number, label in enumerate(read_classes(public), 1)}
    items = [f'item {{ name: "{label}" id: {number} }}\n' for label, number in ids.items()]
    write(folder / "label_map.pbtxt", "".join(items))
    records = [record(example(image, ids)) for image in read_images(public)]
    write(folder / "detections.tfrecord", b"".join(records))
    for config in FIXTURES.glob("tfod/plain/*_config*.pbtxt"):
        shutil.copy(config, folder)
