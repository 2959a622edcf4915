"""CityPersons: the four official setups, and those that CSP and VLPD added."""

from math import inf

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.engine.outcomes import Scene
from caltech_eval.protocols.annotation_zero import ANNOTATION_ZERO, with_void_annotation
from caltech_eval.protocols.metrics import MISS_RATE, MISS_RATE_4
from caltech_eval.protocols.people import VARIANTS, PeopleRules
from caltech_eval.protocols.rules import Protocol

_SETUPS = {
    "Reasonable": ((50, inf), (0.65, inf)),
    "Reasonable_small": ((50, 75), (0.65, inf)),
    "Reasonable_occ=heavy": ((50, inf), (0.2, 0.65)),
    "All": ((20, inf), (0.2, inf)),
    "bare": ((50, inf), (0.9, inf)),
    "partial": ((50, inf), (0.65, 0.9)),
    "heavy": ((50, inf), (0, 0.65)),  # CSP's, which is not the official heavy setup above
    "middle": ((75, 100), (0.65, inf)),
    "large": ((100, inf), (0.65, inf)),
    "Reasonable+heavy": ((50, inf), (0.2, inf)),
}


class CityPersonsRules(PeopleRules, frozen=True, kw_only=True):
    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        return with_void_annotation(super().scene(truth, detections), self)


CITYPERSONS = Protocol(
    "citypersons",
    "CityPersons' eval_script",
    CityPersonsRules(person="pedestrian", expansion=1.25, references="rounded"),
    (MISS_RATE, MISS_RATE_4._replace(shown=False)),
    {name: {"height": height, "visibility": visibility} for name, (height, visibility) in _SETUPS.items()},
    faults=(ANNOTATION_ZERO,),
    variants=VARIANTS,
)
PROTOCOLS = [CITYPERSONS]
