"""TensorFlow's offline_eval_map_corloc: two configs in, metrics.csv out."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from caltech_eval.errors import InputError, choose
from caltech_eval.formats.loading import load_detections, load_ground_truth
from caltech_eval.formats.source import Source, open_file
from caltech_eval.formats.tensorflow_messages import parse_text
from caltech_eval.protocols.evaluation import evaluate
from caltech_eval.protocols.result import Result

_PASCAL, _OPEN_IMAGES = ("tf-pascal", "PascalBoxes_"), ("openimages-v2", "OpenImagesV2_")
_WEIGHTED = ("tf-weighted-pascal", "WeightedPascalBoxes_")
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


def _shards(path: str) -> Iterator[str]:
    if not (sharded := re.fullmatch(r"(.*)@(\d{1,5})(.*)", path)):
        return iter([path])
    return (f"{sharded[1]}-{shard:05}-of-{int(sharded[2]):05}{sharded[3]}" for shard in range(int(sharded[2])))


def run(eval_config_path: str, input_config_path: str) -> tuple[Result, str]:
    """The result, and the content of metrics.csv."""
    sets, config = (
        parse_text(open_file(eval_config_path), "EvalConfig").metrics_set,
        parse_text(open_file(input_config_path), "InputConfig"),
    )
    protocol, prefix = METRIC_SETS[choose(sets[0], METRIC_SETS, "metrics_set")] if sets else _PASCAL
    paths = [shard for path in config.tf_record_input_reader.input_path for shard in _shards(path)]
    if not paths or not config.label_map_path:
        raise InputError(f"{input_config_path} needs a label_map_path and a tf_record_input_reader with an input_path.")
    records = Source(paths[0], "detections", [replace(open_file(path), name="shard.tfrecord") for path in paths])
    # The original ignores image sizes, and scaling by them could move an overlap's last bit.
    truth = load_ground_truth(records, classes=config.label_map_path, relative=False)
    result = evaluate(truth, load_detections(records, truth, relative=False), protocol)

    rows = [(f"{prefix}Precision/mAP@0.5IOU", result.average_precision)]
    for name, figures in result.per_class.items():
        plain = unicodedata.normalize("NFKD", name)
        rows.append((f"{prefix}PerformanceByCategory/AP@0.5IOU/{plain}", figures["average_precision"]))
    csv.writer(text := io.StringIO()).writerows(rows)
    return result, text.getvalue()
