"""objectDetectionMetrics: MATLAB's tables, as dictionaries with its column names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, ClassList, Detections, Floats, GroundTruth, Ints
from caltech_eval.dropins.matlab.threshold_confusion import confusion_at, faulty_confusion_at
from caltech_eval.engine.curves import Curve, ratio
from caltech_eval.engine.detection_confusion import DetectionConfusion
from caltech_eval.engine.match_all import match_all
from caltech_eval.engine.match_input import group_of
from caltech_eval.errors import InputError
from caltech_eval.messages import choose
from caltech_eval.scoring.result import Result

MetricsRow = dict[str, Any]  # of one of MATLAB's tables
_SAME_THRESHOLD = 1e-7  # also in single precision
_METRICS = {"AP": "average_precision", "LAMR": "log_average_miss_rate"}


@dataclass(frozen=True, eq=False, repr=False)
class ObjectDetectionMetrics:
    """What `evaluate_object_detection` gives. The keys are the names of MATLAB's columns.

    "AP" and "LAMR" (the log-average miss rate) have a value for each threshold, and
    "APOverlapAvg" and "LAMROverlapAvg" are their means. Every mean leaves out NaN.

    Attributes
    ----------
    class_names, thresholds : tuple
    class_metrics : dict
        For each class, "NumObjects", those four, and the curves "Precision", "Recall", "MR" and
        "FPPI" with a row for each threshold. The first two begin with the point (1, 0).
        "Scores" has the score of each of their points.
    dataset_metrics : dict
        "NumObjects", and the means over the classes: "mAP", "mAPOverlapAvg", "mLAMR" and
        "mLAMROverlapAvg".
    image_metrics : list of dict
        For each image alone, "NumObjects" and the four, as means over its classes.
    results : tuple of Result
        One for each threshold, for `plot` and `report`.

    Examples
    --------
    >>> found = [([[10, 10, 20, 40]], [0.9], ["car"])]
    >>> metrics = ce.evaluate_object_detection(found, [([[10, 10, 20, 40]], ["bus"])])
    >>> metrics.class_names, metrics.confusion_matrix(overlap_threshold=0.5).tolist()
    (('bus', 'car'), [[0, 1, 0], [0, 0, 0], [0, 0, 0]])
    """

    results: tuple[Result, ...]

    def __repr__(self) -> str:
        return f"<ObjectDetectionMetrics: mAP {self.dataset_metrics['mAPOverlapAvg']:.2%}>"

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.results[0].truth.classes

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(result.rules.overlap for result in self.results)

    @cached_property
    def class_metrics(self) -> dict[str, MetricsRow]:
        classes = np.arange(len(self.class_names))
        rows = self._mean_rows(classes, len(classes))
        return {
            name: row | self._curves(label)
            for label, (name, row) in enumerate(zip(self.class_names, rows, strict=True))
        }

    @cached_property
    def dataset_metrics(self) -> MetricsRow:
        (row,) = self._mean_rows(np.zeros(len(self.class_names), dtype=np.int64), 1)
        return {key if key == "NumObjects" else f"m{key}": value for key, value in row.items()}

    @cached_property
    def image_metrics(self) -> list[MetricsRow]:
        # An image is scored alone by making each pair of an image and a class a class of its own.
        given = self.results[0].outcomes.given
        both = np.r_[group_of(given.truth), group_of(given.detections)]
        groups, label = np.unique(both, return_inverse=True)
        class_list = ClassList.named(map(str, groups.tolist()))
        truth_label, detection_label = np.split(label, [len(given.truth)])
        by_group = self._of(
            replace(given.truth, class_list=class_list, label=truth_label),
            replace(given.detections, class_list=class_list, label=detection_label),
        )
        return by_group._mean_rows(groups // len(self.class_names), len(given.truth.images))

    def summarize(self) -> tuple[MetricsRow, dict[str, MetricsRow]]:
        """The data set's row and each class's, with a column such as "AP0.5" for each threshold."""
        of_classes = {name: self._summary(row, "") for name, row in self.class_metrics.items()}
        return self._summary(self.dataset_metrics, "m"), of_classes

    def _summary(self, row: MetricsRow, prefix: str) -> MetricsRow:
        summary = {"NumObjects": row["NumObjects"]}
        for heading in (prefix + name for name in _METRICS):
            summary[f"{heading}OverlapAvg"] = row[f"{heading}OverlapAvg"]
            for threshold, value in zip(self.thresholds, row[heading].tolist(), strict=True):
                summary[f"{heading}{threshold:g}"] = value
        return summary

    def average_precision(
        self,
        classes: str | Sequence[str] | None = None,
        overlap_threshold: float | Sequence[float] | None = None,
    ) -> Floats:
        """A row for each class that is asked for, and a column for each threshold."""
        places = self._threshold_places(overlap_threshold)
        return np.array([row["AP"][places] for row in self._rows_of(classes)])

    def precision_recall(
        self,
        classes: str | Sequence[str] | None = None,
        overlap_threshold: float | Sequence[float] | None = None,
    ) -> tuple[list[Floats], list[Floats], list[Floats]]:
        """Precision, recall and scores, with an entry for each class.

        Those of the first two have a row for each threshold.
        """
        places = self._threshold_places(overlap_threshold)
        rows = self._rows_of(classes)
        precision, recall = ([row[key][places] for row in rows] for key in ("Precision", "Recall"))
        return precision, recall, [row["Scores"] for row in rows]

    def _labels(self, classes: str | Sequence[str] | None) -> list[int]:
        names = [classes] if isinstance(classes, str) else classes or self.class_names
        return [self.class_names.index(choose(name, self.class_names, "class")) for name in names]

    def _rows_of(self, classes: str | Sequence[str] | None) -> list[MetricsRow]:
        return [self.class_metrics[self.class_names[label]] for label in self._labels(classes)]

    def _threshold_places(self, wanted: float | Sequence[float] | None) -> list[int]:
        """0.75 finds the 0.7500000000000002 of numpy.arange."""
        places = []
        for threshold in np.ravel(self.thresholds if wanted is None else wanted).tolist():
            distances = np.abs(np.subtract(self.thresholds, threshold))
            if distances.min() > _SAME_THRESHOLD:
                raise InputError(
                    f"overlap_threshold={threshold} is not one of the thresholds that were "
                    f"evaluated, {self.thresholds}."
                )
            places.append(int(distances.argmin()))
        return places

    def metrics_by_area(
        self, ranges: Any, classes: str | Sequence[str] | None = None
    ) -> list[MetricsRow]:
        """A row for each range of area, which includes its low end and not its high end.

        Parameters
        ----------
        ranges : array
            Rows of (low, high), or a list of edges.
        classes : str or list of str, optional
            By default, all. The rows of one class are like `class_metrics`, and those of several
            are like `dataset_metrics`.
        """
        first = self.results[0]
        labels = self._labels(classes)
        truth_area, detection_area = self._areas
        rows = []
        for low, high in _area_ranges(ranges):
            truth = first.truth.take((low <= truth_area) & (truth_area < high))
            found = first.detections.take((low <= detection_area) & (detection_area < high))
            # Every pair is in or out as a whole, so matching again gives the same pairs.
            part = self._of(truth.of_classes(labels), found.of_classes(labels))
            is_one_class = len(labels) == 1
            row = part.class_metrics[part.class_names[0]] if is_one_class else part.dataset_metrics
            rows.append({"AreaRange": (low, high)} | row)
        return rows

    @cached_property
    def _areas(self) -> tuple[Floats, Floats]:
        """A detection that took an object goes by that object's area, however poor the overlap."""
        first = self.results[0]
        truth_area = first.truth.xywh[:, 2:].prod(axis=1)
        detection_area = first.detections.xywh[:, 2:].prod(axis=1)
        at_any_overlap = replace(first.outcomes.given, thresholds=np.zeros((1, 1)))
        rows, boxes = match_all(at_any_overlap, first.rules.matching, first.rules.ties).matches()
        detection_area[rows] = truth_area[boxes]
        return truth_area, detection_area

    def confusion_matrix(
        self,
        score_threshold: float | Sequence[float] | None = None,
        overlap_threshold: float | Sequence[float] | None = None,
        *,
        normalize: bool = False,
    ) -> Array:
        """Rows are true classes and columns are detected ones, with one more of each.

        The last column counts the missed objects, and the last row the false detections.

        Parameters
        ----------
        score_threshold : float or list of float, optional
            Detections with a lower score are dropped; by default, none. A list adds a first axis.
        overlap_threshold : float or list of float, optional
            Some of `thresholds`; by default, the list of all. A list adds an axis after that.
        normalize : bool
            Divide each column by its sum.
        """
        overlaps = self.thresholds if overlap_threshold is None else overlap_threshold
        count = faulty_confusion_at if self._bug_for_bug else confusion_at
        matrices = [
            count(self._confusions[place], least_score)
            for least_score in np.ravel(np.array(score_threshold)).tolist()
            for place in self._threshold_places(overlaps)
        ]
        side = len(self.class_names) + 1
        axes = (*np.shape(np.array(score_threshold)), *np.shape(overlaps), side, side)
        counts = np.reshape(matrices, axes)
        return ratio(counts, counts.sum(axis=-2, keepdims=True)) if normalize else counts

    @cached_property
    def _confusions(self) -> list[DetectionConfusion]:
        return [
            DetectionConfusion.of(result.outcomes.given, result.rules.matching, result.rules.ties)
            for result in self.results
        ]

    @property
    def _bug_for_bug(self) -> bool:
        return self.results[0].rules.bug_for_bug

    def _of(self, truth: GroundTruth, detections: Detections) -> "ObjectDetectionMetrics":
        """The metrics of boxes that the protocol has checked already."""
        results = []
        for result in self.results:
            given = replace(
                result.outcomes.given,
                truth=truth,
                detections=detections,
                roles=result.rules.roles(truth)[None],
                thresholds=np.array([[result.rules.overlap]]),
            )
            outcomes = match_all(given, result.rules.matching, result.rules.ties)
            results.append(replace(result, outcomes=outcomes))
        return ObjectDetectionMetrics(tuple(results))

    def _mean_rows(self, row_of_class: Ints, row_count: int) -> list[MetricsRow]:
        """Each row has the means over its classes."""
        objects = np.bincount(row_of_class, self.results[0].outcomes.counted_per_class, row_count)
        columns: dict[str, Any] = {"NumObjects": objects.astype(np.int64).tolist()}
        for heading, key in _METRICS.items():
            means = []
            for result in self.results:
                values = result.class_values(key)
                total = np.bincount(row_of_class, np.nan_to_num(values), row_count)
                means.append(ratio(total, np.bincount(row_of_class, ~np.isnan(values), row_count)))
            columns[heading] = np.column_stack(means)
            columns[f"{heading}OverlapAvg"] = np.mean(means, axis=0).tolist()
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _curves(self, label: int) -> MetricsRow:
        count = int(self.results[0].outcomes.detections_per_class[label])
        # A curve without detections has one point for plots, and MATLAB's has none.
        curves = [
            result.outcomes.curves.curve(label).take(np.arange(count)) for result in self.results
        ]
        rows = [_curve_columns(curve, self._bug_for_bug) for curve in curves]
        columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
        return columns | {"Scores": np.r_[1.0, curves[0].score]}


def _curve_columns(curve: Curve, bug_for_bug: bool) -> dict[str, Floats]:
    precision = np.r_[1.0, curve.precision]
    recall = np.r_[0.0, curve.recall]
    fppi = curve.fppi
    if not curve.counted and bug_for_bug and len(curve.score):
        precision[:] = 1
        recall[:] = 0
        fppi = curve.false_positives.astype(np.float64)
    elif not curve.counted:
        precision[:] = np.nan
        recall[:] = np.nan
    return {"Precision": precision, "Recall": recall, "MR": curve.miss_rate, "FPPI": fppi}


def _area_ranges(ranges: Any) -> list[tuple[float, float]]:
    table = np.array(ranges, dtype=np.float64)
    if table.ndim == 1:
        table = np.reshape(list(pairwise(table)), (-1, 2))
    if table.ndim != 2 or table.shape[1] != 2 or not (table[:, 0] < table[:, 1]).all():
        raise InputError(f"ranges must be rows of (low, high), or rising edges, not {ranges}.")
    return [(low, high) for low, high in table.tolist()]
