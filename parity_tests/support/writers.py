"""An awkward data set in each format and convention, written without the product's writers."""

import io
import json
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from PIL import Image

from support import write
from support.awkward import HEIGHT, WIDTH

HEADINGS = {"xyxy": "x1,y1,x2,y2", "xywh": "x,y,w,h", "cxcywh": "cx,cy,w,h"}


class Form(NamedTuple):
    write: Callable  # (data set, folder) -> the path to load
    has_class_numbers: bool = False  # otherwise two classes of one name cannot be told apart


def words(*values):
    return " ".join(map(str, values))


def coco_image_id(image):
    return 100 + 7 * image


def coco_category_id(label):
    return 1 + 2 * label


def write_per_image(data, rows, folder, line, suffix=".txt", frame="{}"):
    for image, own in data.by_image(rows):
        write(folder / f"{data.images[image]}{suffix}", frame.format("\n".join(map(line, own))))
    return folder


def write_csv(convention, data, folder, scored):
    lines = [f"image,class,{HEADINGS[convention]}" + (",score" if scored else "")]
    for row in data.detections if scored else data.truth:
        cells = [f"{data.images[row.image]}.jpg", data.classes[row.label], *row.numbers(convention)]
        lines.append(",".join(map(str, [*cells, row.score] if scored else cells)))
    if not scored:
        empty = [image for image, own in data.by_image(data.truth) if not own]
        lines += [f"{data.images[image]}.jpg,,,,," for image in empty]
    return write(folder / "boxes.csv", "\n".join(lines))


# ---- Ground truth


def text_truth(convention, data, folder):
    def line(row):
        return words(data.classes[row.label], *row.numbers(convention))

    return write_per_image(data, data.truth, folder, line)


def voc_truth(data, folder):
    def line(row):
        corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        box = corners.format(*row.numbers("xyxy"))
        return f"<object><name>{data.classes[row.label]}</name><bndbox>{box}</bndbox></object>"

    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    frame = "<annotation>" + size + "{}</annotation>"
    return write_per_image(data, data.truth, folder, line, ".xml", frame)


def cvat_truth(data, folder):
    lines = []
    for image, own in data.by_image(data.truth):
        lines.append(f'<image name="{data.images[image]}.jpg" width="{WIDTH}" height="{HEIGHT}">')
        for row in own:
            box = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*row.numbers("xyxy"))
            lines.append(f'<box label="{data.classes[row.label]}" {box}/>')
        lines.append("</image>")
    return write(folder / "annotations.xml", words("<annotations>", *lines, "</annotations>"))


def labelme_truth(data, folder):
    for image, own in data.by_image(data.truth):
        shapes = []
        for row in own:
            left, top, right, bottom = row.numbers("xyxy")
            points = [[right, top], [left, bottom]]  # a rectangle can be drawn from any corner
            label = data.classes[row.label]
            shapes.append({"label": label, "points": points, "shape_type": "rectangle"})
        content = {"shapes": shapes, "imageWidth": WIDTH, "imageHeight": HEIGHT}
        write(folder / f"{data.images[image]}.json", content)
    return folder


def coco_record(row):
    return {
        "image_id": coco_image_id(row.image),
        "category_id": coco_category_id(row.label),
        "bbox": row.numbers("xywh"),
    }


def coco_lists(data):
    size = {"width": WIDTH, "height": HEIGHT}
    return {
        "images": [
            {"id": coco_image_id(image), "file_name": f"{data.images[image]}.jpg", **size}
            for image in data.order
        ],
        "categories": [
            {"id": coco_category_id(label), "name": name} for label, name in enumerate(data.classes)
        ],
    }


def coco_truth(data, folder):
    annotations = [coco_record(row) | {"id": at} for at, row in enumerate(data.truth, 1)]
    return write(folder / "instances.json", coco_lists(data) | {"annotations": annotations})


@cache
def blank_png():
    buffer = io.BytesIO()
    Image.new("1", (WIDTH, HEIGHT)).save(buffer, "PNG")
    return buffer.getvalue()


def yolo_truth(convention, entry, data, folder):
    def line(row):
        return words(row.label, *row.numbers(convention))

    write_per_image(data, data.truth, folder / "labels/val", line)
    for name in data.images:
        write(folder / f"images/val/{name}.png", blank_png())
    write(folder / "data.yaml", f"val: images/val\nnames: {json.dumps(data.classes)}")
    return folder / entry


TRUTH_FORMS = {
    "coco": Form(coco_truth, True),
    "voc": Form(voc_truth),
    "cvat": Form(cvat_truth),
    "labelme": Form(labelme_truth),
    "data.yaml": Form(partial(yolo_truth, "fractions", "data.yaml"), True),
    "yolo": Form(partial(yolo_truth, "fractions", "labels/val"), True),
    "yolo polygons": Form(partial(yolo_truth, "polygon", "labels/val"), True),
    "text xyxy": Form(partial(text_truth, "xyxy")),
    "text xywh": Form(partial(text_truth, "xywh")),
    **{f"csv {name}": Form(partial(write_csv, name, scored=False)) for name in HEADINGS},
}

# ---- Detections


def text_detections(convention, score_first, data, folder):
    def line(row):
        box = row.numbers(convention)
        numbers = [row.score, *box] if score_first else [*box, row.score]
        return words(data.classes[row.label], *numbers)

    return write_per_image(data, data.detections, folder, line)


def yolo_detections(convention, is_tracked, data, folder):
    def line(row):
        track_id = [row.x + 1] if is_tracked else []
        return words(row.label, *row.numbers(convention), row.score, *track_id)

    write(folder / "data.yaml", f"names: {json.dumps(data.classes)}")
    return write_per_image(data, data.detections, folder, line)


def voc_detections(data, folder):
    for label, name in enumerate(data.classes):
        own = [row for row in data.detections if row.label == label]
        lines = [words(data.images[row.image], row.score, *row.numbers("xyxy")) for row in own]
        write(folder / f"comp4_det_test_{name}.txt", "\n".join(lines))
    return folder


def coco_results(with_lists, data, folder):
    records = [coco_record(row) | {"score": row.score} for row in data.detections]
    content = coco_lists(data) | {"annotations": records} if with_lists else records
    return write(folder / "results.json", content)


def ultralytics_results(first_id, data, folder):
    records = []
    for row in data.detections:
        name = data.images[row.image]
        record = {"image_id": int(name) if name.isdecimal() else name, "file_name": f"{name}.png"}
        record |= {"category_id": first_id + row.label, "bbox": row.numbers("xywh")}
        records.append(record | {"score": row.score})
    return write(folder / "predictions.json", records)


DETECTION_FORMS = {
    "coco results": Form(partial(coco_results, False), True),
    "coco with its lists": Form(partial(coco_results, True)),
    "ultralytics from 0": Form(partial(ultralytics_results, 0), True),
    "ultralytics from 1": Form(partial(ultralytics_results, 1), True),
    "voc": Form(voc_detections),
    "yolo": Form(partial(yolo_detections, "fractions", False), True),
    "yolo polygons": Form(partial(yolo_detections, "polygon", False), True),
    "yolo tracks": Form(partial(yolo_detections, "fractions", True), True),
    "text xyxy": Form(partial(text_detections, "xyxy", True)),
    "text xywh": Form(partial(text_detections, "xywh", True)),
    "text cxcywh": Form(partial(text_detections, "cxcywh", True)),
    "text fractions": Form(partial(text_detections, "fractions", True)),
    "score last": Form(partial(text_detections, "xyxy", False)),
    **{f"csv {name}": Form(partial(write_csv, name, scored=True)) for name in HEADINGS},
}
# These files hold bare ids, which mean nothing beside any other ground truth.
_YOLO_TRUTHS = ("data.yaml", "yolo", "yolo polygons")
_ONLY_WITH = {
    "coco results": ("coco",),
    "ultralytics from 0": _YOLO_TRUTHS,
    "ultralytics from 1": _YOLO_TRUTHS,
}


def belong_together(truth_form, detection_form):
    return truth_form in _ONLY_WITH.get(detection_form, TRUTH_FORMS)
