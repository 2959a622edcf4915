"""TensorFlow's offline_eval_map_corloc: two configs in, metrics.csv out."""

import csv
import io
import re
import unicodedata
from dataclasses import replace
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import evaluate
from caltech_eval.files.source import Source, open_file
from caltech_eval.formats.common.tensorflow_messages import parse_text
from caltech_eval.loading.detections import read_detections
from caltech_eval.loading.options import Options
from caltech_eval.loading.truth import read_truth
from caltech_eval.messages import choose
from caltech_eval.scoring.result import Result


class MetricSet(NamedTuple):
    protocol: str
    prefix: str  # of the rows of metrics.csv


_PASCAL = MetricSet("tf-pascal", "PascalBoxes_")
_WEIGHTED = MetricSet("tf-weighted-pascal", "WeightedPascalBoxes_")
_OPEN_IMAGES = MetricSet("openimages-v2", "OpenImagesV2_")
METRIC_SETS = {
    "pascal_voc_detection_metrics": _PASCAL,
    "pascal_voc_metrics": _PASCAL,
    "weighted_pascal_voc_detection_metrics": _WEIGHTED,
    "weighted_pascal_voc_metrics": _WEIGHTED,
    "oid_V2_detection_metrics": _OPEN_IMAGES,
    "open_images_V2_detection_metrics": _OPEN_IMAGES,
    "open_images_detection_metrics": _OPEN_IMAGES,
    "open_images_metrics": _OPEN_IMAGES,
}
_SHARDED = re.compile(r"(.*)@(\d{1,5})(.*)")  # name@10 stands for ten files


def run(eval_config_path: str, input_config_path: str) -> tuple[Result, str]:
    """The result, and the content of metrics.csv."""
    metric_set = _metric_set(eval_config_path)
    records, label_map = _inputs(input_config_path)
    # The original ignores image sizes, and scaling by them could move the last bit of an IoU.
    truth = read_truth(records, Options(classes=label_map, relative=False))
    detections = read_detections(records, truth, Options(relative=False))
    result = evaluate(truth, detections, metric_set.protocol, as_is=True)
    return result, _metrics_csv(result, metric_set.prefix)


def _metric_set(path: str) -> MetricSet:
    config = parse_text(open_file(path), "EvalConfig")
    names = [*config.metrics_set, *config.eval_config.metrics_set]
    if not names:
        return _PASCAL
    return METRIC_SETS[choose(names[0], METRIC_SETS, "metrics_set")]  # the original takes the first


def _inputs(path: str) -> tuple[Source, str]:
    """The records, and the path of the label map."""
    config = parse_text(open_file(path), "InputConfig")
    if config.HasField("eval_input_reader"):
        config = config.eval_input_reader
    paths = [shard for name in config.tf_record_input_reader.input_path for shard in _shards(name)]
    if not paths or not config.label_map_path:
        raise InputError(
            f"{path} needs a label_map_path and a tf_record_input_reader with an input_path."
        )
    files = [replace(open_file(shard), name="shard.tfrecord") for shard in paths]
    return Source(paths[0], "detections", files), config.label_map_path


def _shards(path: str) -> list[str]:
    match = _SHARDED.fullmatch(path)
    if not match:
        return [path]
    stem, digits, suffix = match.groups()
    count = int(digits)
    return [f"{stem}-{shard:05}-of-{count:05}{suffix}" for shard in range(count)]


def _metrics_csv(result: Result, prefix: str) -> str:
    rows = [(f"{prefix}Precision/mAP@0.5IOU", result.average_precision)]
    values = result.class_values("average_precision").tolist()
    for name, value in zip(result.truth.class_list.names, values, strict=True):
        plain_name = unicodedata.normalize("NFKD", name)
        rows.append((f"{prefix}PerformanceByCategory/AP@0.5IOU/{plain_name}", value))
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
