"""The kit's caches are filtered for a subset already. Which other subsets can they still give?"""

from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.scoring import people_steps
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.rules import Rules, Settings


def for_subset(truth: GroundTruth, protocol: Protocol, subset: str) -> GroundTruth:
    """The boxes of the cache that serves the subset, or else those of the first cache."""
    if not truth.filtered_for:
        return truth
    caches = {name: _cache(truth, name) for name in truth.subset_lists or [truth.filtered_for]}
    wanted = _filters(protocol, subset)
    of_its_name = [name for name in caches if name.casefold() == subset.casefold()]
    filtered_alike = [name for name in caches if wanted and _filters(protocol, name) == wanted]
    if serving := of_its_name or filtered_alike:
        return replace(caches[serving[0]], filtered_for=subset)
    for name, cache in caches.items():
        if _has_only_more_heights(_filters(protocol, name), wanted):
            for other in caches.values():
                if _ignores_those_counted(other, cache):
                    return replace(_with_fewer_heights(cache, other, wanted), filtered_for=subset)
    return caches[truth.filtered_for]


def _cache(truth: GroundTruth, name: str) -> GroundTruth:
    rows = truth.in_list(name)
    return truth if rows is None else replace(truth.take(rows), filtered_for=name)


def _filters(protocol: Protocol, subset: str) -> dict[str, Any]:
    """The settings by which the subset filters the ground truth. Empty if they are not known."""
    known = {name.casefold(): settings for name, settings in protocol.subsets.items()}
    if subset.casefold() not in known or not isinstance(protocol.rules, PeopleRules):
        return {}
    rules = protocol.rules.changed(known[subset.casefold()])
    return {name: getattr(rules, name) for name in rules.settings_of_filtering()}


def _has_only_more_heights(own: Settings, wanted: Settings) -> bool:
    if "height" not in own or "height" not in wanted:
        return False
    (shortest, tallest), (least, most) = own["height"], wanted["height"]
    differing = {name for name in wanted if own[name] != wanted[name]}
    return differing <= {"height", "tallest_counts"} and shortest <= least and most <= tallest


def _ignores_those_counted(other: GroundTruth, cache: GroundTruth) -> bool:
    """Whether it has the same people, and so their shapes from before the kit reshaped them."""
    has_same_rows = len(other) == len(cache) and (other.image == cache.image).all()
    if not has_same_rows or not np.allclose(other.xywh[:, 3], cache.xywh[:, 3]):
        return False
    return not (~other.flagged & ~cache.flagged).any()


def _with_fewer_heights(cache: GroundTruth, unshaped: GroundTruth, wanted: Settings) -> GroundTruth:
    by_height = people_steps.ignore_by_height(
        cache, height=wanted["height"], tallest_counts=wanted["tallest_counts"]
    )
    is_outside = ~people_steps.is_counted(by_height)
    is_dropped = is_outside & ~cache.flagged
    box = np.where(is_dropped[:, None], unshaped.xywh, cache.xywh)
    return replace(cache.with_xywh(box), ignore=cache.flagged | is_outside)


def check_detections(detections: Detections, subset: str, changes: Settings) -> None:
    is_other_subset = subset.casefold() != detections.filtered_for.casefold()
    if detections.filtered_for and (is_other_subset or changes.keys() & {"height", "expansion"}):
        raise InputError(
            f"{detections.name} holds only the detections that {detections.filtered_for} keeps. "
            "For another subset or other heights, use the dt file or the result files."
        )


def check_truth(truth: GroundTruth, subset: str, rules: Rules, changes: Settings) -> None:
    if not truth.filtered_for or not isinstance(rules, PeopleRules):
        return
    is_other_subset = subset.casefold() != truth.filtered_for.casefold()
    if is_other_subset or changes.keys() & rules.settings_of_filtering():
        filtered_for = listed(truth.subset_lists) or truth.filtered_for
        raise InputError(
            f"{truth.name} is already filtered for {filtered_for}, and has lost the labels "
            "and visibility that another subset or filter needs. Use the gt file of that subset, "
            "or the full annotations."
        )
