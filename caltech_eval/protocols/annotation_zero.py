"""A fault of pycocotools and its descendants, which record "no match" as the id 0."""

from dataclasses import replace

from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Scene
from caltech_eval.protocols.rules import Fault, Rules

ANNOTATION_ZERO = Fault(
    "it takes a hit on the annotation with id 0 for a false positive",
    lambda truth, detections, outcomes: outcomes.scene.truth.flag("id_zero")[outcomes.claims.box].any(),
)


def with_void_annotation(scene: Scene, rules: Rules) -> Scene:
    if not rules.bug_for_bug:
        return scene
    return replace(scene, void=scene.truth.flag("id_zero") & (scene.kinds == Kind.COUNTED))
