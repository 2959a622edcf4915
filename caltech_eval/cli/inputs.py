"""The input and protocol options that every command on boxes shares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any

import click

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.cli.console import progress, say
from caltech_eval.errors import InputError
from caltech_eval.formats.loading import load_detections, load_ground_truth
from caltech_eval.formats.source import distinct_names
from caltech_eval.formats.writing import protect
from caltech_eval.protocols.evaluation import evaluate, find_protocol, find_subset
from caltech_eval.protocols.result import Result
from caltech_eval.protocols.rules import Protocol

_BOXES = {"type": click.Choice(["xywh", "xyxy", "cxcywh"], case_sensitive=False)}
_POSITIVE = click.FloatRange(0, 1e9, min_open=True)
_FRAME = {"type": click.IntRange(-1000, 1000), "metavar": "N"}
_RANGE = {"type": (float, float), "metavar": "MIN MAX"}

# flag: (help, further arguments of click.option)
PROTOCOL_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "--protocol": ("The benchmark's rules; see `protocols`. Follows from TRUTH by default.", {"metavar": "NAME"}),
    "--subset": (
        "Such as Reasonable or Occ=heavy. The protocol's first by default.",
        {"multiple": True, "metavar": "NAME"},
    ),
    "--all-subsets": ("Every subset of the protocol.", {"is_flag": True}),
    "--metric": ("The figure to lead with, such as MR-4 or AP50.", {"metavar": "NAME"}),
    "--class": ("Score only this class, or take it for the person.", {"metavar": "NAME"}),
    "--overlap": ("The overlap that a match needs.", {"type": float}),
    "--height": ("Heights of the counted people, in pixels: 50 inf.", _RANGE),
    "--visibility": ("Visible fraction of the counted people: 0.65 inf.", _RANGE),
    "--height-factor": ("Scale detections' heights. Caltech's is 100/128 for HOG and a few others.", {"type": float}),
    "--set": ("Change any rule that `protocols NAME` lists.", {"multiple": True, "metavar": "RULE=VALUE"}),
    "--bug-for-bug": ("Reproduce the reference program's wrong figures too.", {"is_flag": True, "default": None}),
}
READING_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "--dataset": ("Caltech videos to score: UsaTest, UsaTrain, a set (UsaTest02), ...", {"metavar": "NAME"}),
    "--step": ("Score every Nth frame.", {"type": click.IntRange(1, 10**6), "metavar": "N"}),
    "--format": ("The detections' format; see `protocols --formats`.", {"metavar": "NAME"}),
    "--boxes": ("What the detections' four numbers are.", _BOXES),
    "--relative/--pixels": ("Whether those are fractions of the image.", {"default": None}),
    "--frame-base": ("The detections' number for the first frame or image.", _FRAME),
    "--scale": ("Multiply the detections' coordinates.", {"type": (_POSITIVE, _POSITIVE), "metavar": "X Y"}),
    "--offset": ("Then move the boxes by this much.", {"type": (float, float), "metavar": "X Y"}),
    "--variable": ("The MAT-file variable that holds the detections.", {"metavar": "NAME"}),
    "--truth-format": ("As --format, for the ground truth.", {"metavar": "NAME"}),
    "--truth-boxes": ("As --boxes, for the ground truth.", _BOXES),
    "--truth-frame-base": ("As --frame-base, for the ground truth.", _FRAME),
    "--truth-variable": ("As --variable, for the ground truth.", {"metavar": "NAME"}),
    "--truth-classes": ("As --classes, where the ground truth's differ.", {"metavar": "FILE"}),
    "--images": ("A folder of pictures, or a list of the images to score.", {"metavar": "PATH"}),
    "--image-size": ("The size of every image.", {"type": (_POSITIVE, _POSITIVE), "metavar": "W H"}),
    "--classes": ("Class names: a list, data.yaml, label_map.pbtxt, ...", {"metavar": "FILE"}),
    "--blacklist": ("ILSVRC's list of image and class pairs to leave out.", {"metavar": "FILE"}),
    "--truncate": ("Turn YOLO boxes into whole pixels, as Cartucho's converter does.", {"is_flag": True}),
}
_SECTIONS = {"Protocol": PROTOCOL_OPTIONS, "Reading (each overrides a guess)": READING_OPTIONS}
_FOR_TRUTH = ("dataset", "step", "images", "image_size", "blacklist", "truncate")
_FOR_DETECTIONS = ("format", "boxes", "relative", "frame_base", "scale", "offset", "variable", "classes", "truncate")
_RULES = {
    "class": "only_class",
    **{name: name for name in ("overlap", "height", "visibility", "height_factor", "bug_for_bug")},
}


@dataclass(frozen=True)
class Inputs:
    truth_path: str
    paths: Sequence[str]
    given: dict[str, Any]

    @property
    def truth_options(self) -> dict[str, Any]:
        own = {name.removeprefix("truth_"): value for name, value in self.given.items() if name.startswith("truth_")}
        return own | {name: self.given[name] for name in _FOR_TRUTH} | {"shared_classes": self.given["classes"]}

    @property
    def options(self) -> dict[str, Any]:
        return {name: self.given[name] for name in _FOR_DETECTIONS}

    @property
    def metric(self) -> str | None:
        return self.given["metric"]

    @property
    def settings(self) -> dict[str, Any]:
        settings = {rule: self.given[name] for name, rule in _RULES.items() if self.given[name] is not None}
        for rule, equals, value in (text.partition("=") for text in self.given["set"]):
            if not equals:
                raise InputError(f"--set {rule} has no value. Write RULE=VALUE, as in --set border=none.")
            parts = [part for part in value.split(",") if part] if "," in value else value
            settings[rule.replace("-", "_").lower()] = None if value.lower() == "none" else parts
        return settings

    @cached_property
    def truth(self) -> GroundTruth:
        if name := self.given.get("protocol"):
            find_protocol(name)  # a misspelt name is reported before the slow part
        truth = load_ground_truth(self.truth_path, **self.truth_options)
        say(*truth.notes)
        return truth

    @property
    def protocol(self) -> Protocol:
        return find_protocol(self.given["protocol"], self.truth)

    @property
    def subsets(self) -> list[str]:
        if self.given["all_subsets"] and not self.truth.filtered_for:
            return list(self.protocol.subsets)
        return list(
            dict.fromkeys(find_subset(name, self.protocol, self.truth) for name in self.given["subset"] or [None])
        )

    def require_one_subset(self) -> str:
        if len(self.subsets) > 1:
            raise InputError("This command works on one subset at a time. Give a single --subset.")
        return self.subsets[0]

    def load(self, path: str) -> Detections:
        detections = load_detections(path, self.truth, **self.options)
        say(*detections.notes)
        return detections

    def scored(self, names: Sequence[str] = ()) -> Iterator[tuple[Detections, Result]]:
        """Each detector on each subset. One detector's boxes are in memory at a time."""
        if names and len(set(names)) != len(self.paths):
            raise InputError(f"Give one distinct --name for each of the {len(self.paths)} detectors, in their order.")
        for path, name in zip(progress(self.paths, "Scoring"), names or distinct_names(self.paths), strict=True):
            detections = self.load(path)
            for subset in self.subsets:
                # Renamed afterwards, since a name can set the height factor and a legend must not move a figure.
                yield (
                    detections,
                    replace(evaluate(self.truth, detections, self.protocol, subset, **self.settings), detector=name),
                )

    def results(self, names: Sequence[str] = ()) -> list[Result]:
        return [result for _, result in self.scored(names)]

    def protect(self, *outputs: str | None) -> None:
        protect(
            [
                self.truth_path,
                *self.paths,
                *(self.given[name] for name in ("images", "classes", "truth_classes", "blacklist")),
            ],
            *outputs,
        )


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], **{title: [] for title in _SECTIONS}}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                flag = "/".join(option.opts + option.secondary_opts)
                sections[next((title for title in _SECTIONS if flag in _SECTIONS[title]), "Options")].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def box_command(detectors: int = -1, scoring: bool = True) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes TRUTH and that many DETECTIONS, which it receives as its first argument."""
    options = (PROTOCOL_OPTIONS if scoring else {}) | READING_OPTIONS
    shared = [click.Option([flag], help=text, **more) for flag, (text, more) in options.items()]

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(truth: str, detections: str | tuple[str, ...], **given: Any) -> None:
            paths = [detections] if isinstance(detections, str) else list(detections)
            function(Inputs(truth, paths, {str(o.name): given.pop(str(o.name)) for o in shared}), **given)

        command = click.command(cls=SectionedCommand)(run)
        named = click.Argument(
            ["detections"], nargs=detectors, required=scoring, metavar="A B" if detectors == 2 else None
        )
        command.params = [click.Argument(["truth"]), named, *command.params, *shared]
        return command

    return decorate
