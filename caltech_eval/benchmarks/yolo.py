"""The mAP that `yolo val` prints, which is not COCO's AP.

It has COCO's ten IoU thresholds, but no ranges of area, no crowds and no cap. AP is the area by
trapezoids under the precision envelope, interpolated at 101 recalls. Two things have changed over
the years: whether a detection whose best box is taken may try the next, and how the curve ends.
"""

from dataclasses import replace

from caltech_eval.benchmarks import coco
from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.object_rules import ObjectRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Protocol

_METRICS = ("AP", "AP50", "AP75", "average_precision")


class YoloRules(coco.CocoRules, frozen=True, kw_only=True):
    def match_input(self, truth: GroundTruth, detections: Detections) -> MatchInput:
        """One run, for all sizes."""
        return ObjectRules.match_input(self, truth, detections)


def drop_flagged(truth: GroundTruth) -> GroundTruth:
    """YOLO's labels have no flags, so its converters leave out crowds and difficult objects."""
    return truth.take(~truth.flagged)


RULES = YoloRules.of(ground_truth=(Step(drop_flagged),), later_wins=False, integration="to-zero")

ULTRALYTICS = Protocol(
    name="ultralytics",
    reference="Ultralytics 8.4",
    rules=RULES,
    metrics=tuple(metric for metric in coco.COCO.metrics if metric.key in _METRICS),
    siblings=("yolov5", "coco"),
    nan_scores="last",
    curve_metric="AP50",
)
YOLOV5 = replace(
    ULTRALYTICS,
    name="yolov5",
    reference="YOLOv5 7, and Ultralytics 8.0 to 8.3",
    rules=RULES.changed({"best_only": True, "integration": "to-corner"}),
    siblings=("ultralytics", "coco"),
    variants={"the curve's end of CFT, ICAFusion and DeformCAT": {"integration": "to-zero-late"}},
)

BENCHMARK = Benchmark(protocols=(ULTRALYTICS, YOLOV5))
