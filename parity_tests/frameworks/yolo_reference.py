"""Print what the installed `ultralytics` or `yolov5` gives for the seeded scenes, as JSON."""

import ast
import importlib.util
import json
import sys
from importlib.metadata import version
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import torch

sys.path.append(str(Path(__file__).parents[1] / "support"))
from yolo_scenes import SEEDS, scene

THRESHOLDS = torch.linspace(0.5, 0.95, 10)
vars(np).setdefault("trapz", np.trapezoid)  # the old releases are older than NumPy 2


def of_ultralytics():
    from ultralytics.engine.validator import BaseValidator
    from ultralytics.utils.metrics import ap_per_class, box_iou

    def match(targets, found):
        iou = box_iou(targets["boxes"], found["boxes"])
        validator = SimpleNamespace(iouv=THRESHOLDS)
        return BaseValidator.match_predictions(validator, found["labels"], targets["labels"], iou)

    return match, ap_per_class


def of_yolov5():
    """Its package and its val.py import much that the scores do not need."""
    (folder,) = importlib.util.find_spec("yolov5").submodule_search_locations
    sys.modules["yolov5"] = ModuleType("yolov5")
    sys.modules["yolov5"].__path__ = [folder]
    from yolov5.utils.metrics import ap_per_class, box_iou

    program = ast.parse(Path(folder, "val.py").read_text())
    program.body = [one for one in program.body if getattr(one, "name", "") == "process_batch"]
    names = {"np": np, "torch": torch, "box_iou": box_iou}
    exec(compile(program, "val.py", "exec"), names)

    def match(targets, found):
        rows = torch.column_stack([found["boxes"], found["scores"].float(), found["labels"]])
        labelled = torch.column_stack([targets["labels"], targets["boxes"]])
        return names["process_batch"](rows, labelled, THRESHOLDS)

    return match, ap_per_class


def answer(seed, match, ap_per_class):
    columns = []
    for image in scene(seed):
        targets, found = ({key: torch.tensor(one[key].copy()) for key in one} for one in image)
        columns.append([match(targets, found), found["scores"], found["labels"], targets["labels"]])
    arrays = [torch.cat(column).numpy() for column in zip(*columns, strict=True)]
    ap = ap_per_class(*arrays, names={})[5]
    return {"AP": ap.mean(), "AP50": ap[:, 0].mean(), "AP75": ap[:, 5].mean()}


package = sys.argv[1]
reference = {"ultralytics": of_ultralytics, "yolov5": of_yolov5}[package]()
answers = [answer(seed, *reference) for seed in SEEDS]
print(json.dumps({f"{package} {version(package)}": answers}))
