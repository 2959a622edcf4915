"""The list of formats. Those that say what they are come first, and plain rows of text last."""

from caltech_eval.formats import (
    citypersons,
    csv_table,
    cvat,
    cvc14,
    ecp,
    image_names,
    indexed,
    kitti,
    labelme,
    mot,
    odgt,
    pascal_1,
    text,
    voc,
    widerperson,
)
from caltech_eval.formats.caltech import bbgt, caches, results, vbb
from caltech_eval.formats.coco.format import COCO
from caltech_eval.formats.matlab.format import MATLAB
from caltech_eval.formats.tfrecord import TFRECORD
from caltech_eval.formats.yolo import darknet_log, dataset
from caltech_eval.formats.yolo.format import YOLO, YOLO_POLYGON, YOLO_POSE

_IN_ORDER = (
    TFRECORD,
    dataset.YOLO_DATASET,
    vbb.VBB,
    vbb.VBB_JSON,
    odgt.ODGT,
    labelme.LABELME,
    ecp.ECP,
    cvat.CVAT,
    COCO,
    pascal_1.PASCAL_1,
    caches.GT_CACHE,
    caches.DT_CACHE,
    citypersons.CITYPERSONS,
    widerperson.WIDERPERSON,
    MATLAB,
    darknet_log.DARKNET,
    cvc14.CVC14,
    mot.MOT,
    results.RESULTS,
    voc.VOC,
    csv_table.CSV,
    bbgt.BBGT,
    kitti.KITTI,
    indexed.INDEXED,
    indexed.ILSVRC,
    YOLO,
    YOLO_POLYGON,
    YOLO_POSE,
    text.TEXT,
    text.KAIST,
    image_names.IMAGES,
)
FORMATS = {format.name: format for format in _IN_ORDER}
TRUTH_READERS = {name: format.truth for name, format in FORMATS.items() if format.truth}
DETECTION_READERS = {
    name: format.detections for name, format in FORMATS.items() if format.detections
}
