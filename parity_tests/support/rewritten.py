"""Real boxes in forms that cannot be downloaded, rewritten from the files that can."""

import gzip
import io
import json
import tarfile
from collections import defaultdict

import numpy as np

from support import voc100, write

LEAST_MGAN_SCORE = 0.05  # CrowdDet's toolkits were given only the detections above it


def by_image(entries):
    groups = defaultdict(list)
    for entry in entries:
        groups[entry["image_id"]].append(entry)
    return groups


# ---- CityPersons and MGAN, as CrowdHuman's files


def read_citypersons(public):
    return json.loads((public / "citypersons/val_gt.json").read_text())


def write_odgt(path, truth, key, boxes):
    """Only the images with annotations were given to CrowdDet's toolkits."""
    annotated = by_image(truth["annotations"])
    records = [
        {
            "ID": image["im_name"].removesuffix("_leftImg8bit.png"),
            "width": image["width"],
            "height": image["height"],
            key: boxes.get(image["id"], []),
        }
        for image in truth["images"]
        if image["id"] in annotated
    ]
    write(path, "\n".join(map(json.dumps, records)))


def citypersons_as_odgt(public, path):
    truth = read_citypersons(public)
    boxes = defaultdict(list)
    for one in truth["annotations"]:
        boxes[one["image_id"]].append(
            {
                "tag": "mask" if one["ignore"] else "person",
                "fbox": one["bbox"],
                "vbox": one["vis_bbox"],
                "hbox": one["bbox"],
                "extra": {"ignore": one["ignore"]},
            }
        )
    write_odgt(path, truth, "gtboxes", boxes)


def mgan_as_odgt(public, path):
    boxes = defaultdict(list)
    for one in json.loads(gzip.decompress((public / "citypersons/mgan.json.gz").read_bytes())):
        if one["score"] > LEAST_MGAN_SCORE:
            box = [round(value, 1) for value in one["bbox"]]
            boxes[one["image_id"]].append({"box": box, "score": round(one["score"], 5), "tag": 1})
    write_odgt(path, read_citypersons(public), "dtboxes", boxes)


# ---- KAIST, as the devkit's folders of one file for each image


def read_kaist(public):
    return json.loads((public / "kaist/KAIST_annotation.json").read_text())


def write_kaist_folder(path, folder, images, texts):
    with tarfile.open(write(path), "w:gz") as archive:
        for image, text in zip(images, texts, strict=True):
            member = tarfile.TarInfo(f"{folder}/{image['im_name'].replace('/', '_')}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def kaist_as_bbgt(public, path):
    """The JSON file has lost the three labels that are ignored, so `people` stands for them all."""
    truth = read_kaist(public)
    annotations = by_image(truth["annotations"])

    def line(one):
        label = "people" if one["ignore"] else "person"
        return voc100.line(label, *one["bbox"], one["occlusion"], "0 0 0 0 0 0")

    texts = [
        "% bbGt version=3\n" + "".join(map(line, annotations[image["id"]]))
        for image in truth["images"]
    ]
    write_kaist_folder(path, "annotations_KAIST_test_set", truth["images"], texts)


def mbnet_by_image(public, path):
    """The single file counts images and pixels from 1. The folder has corners, from 0."""
    images = read_kaist(public)["images"]
    texts = [""] * len(images)
    rows = np.loadtxt(public / "kaist/MBNet-repo_result.txt", delimiter=",").tolist()
    for number, x, y, width, height, score in rows:
        corners = [round(value - 1, 4) for value in (x, y, x + width, y + height)]
        texts[int(number) - 1] += voc100.line("person", *corners, score)
    write_kaist_folder(path, "result", images, texts)


# Each name under public/, and the function that writes it.
WRITERS = {
    "cartucho/voc100": voc100.as_cartucho,
    "coco/voc100": voc100.as_coco,
    "formats/image_sizes.csv": voc100.as_image_sizes,
    "tfod/voc100": voc100.as_tfrecord,
    "voc/voc100": voc100.as_voc_kit,
    "crowdhuman/converted-citypersons_gt.odgt": citypersons_as_odgt,
    "crowdhuman/converted-mgan_dt.odgt": mgan_as_odgt,
    "kaist/annotations_bbgt.tar.gz": kaist_as_bbgt,
    "kaist/MBNet-repo_per_image.tar.gz": mbnet_by_image,
}
