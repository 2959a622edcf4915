"""mmdetection's own data sets, pipeline and preprocessor. `tox -e mmdet` runs this."""

import pytest
import shapes
import torch
from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmdet.structures.bbox import scale_boxes
from mmengine.config import Config
from mmengine.runner import Runner
from mmengine.structures import InstanceData

import caltech_eval.integrations.mmengine  # noqa: F401  # it registers the metric

PIPELINE = [
    {"type": "LoadImageFromFile"},
    {"type": "LoadAnnotations", "with_bbox": True},
    {"type": "Resize", "scale": (500, 400), "keep_ratio": True},
    {"type": "Pad", "size": (512, 512)},
    {"type": "PackDetInputs"},
]
DATA_SETS = {
    "gt.json": {
        "type": "CocoDataset",
        "ann_file": "gt.json",
        "data_prefix": {"img": "VOC2012/JPEGImages"},
    },
    "VOC2012": {
        "type": "VOCDataset",
        "ann_file": "VOC2012/ImageSets/Main/val.txt",
        "data_prefix": {"sub_data_root": "VOC2012"},
    },
}


@MODELS.register_module()
class OwnTargets(BaseDetector):
    def predict(self, inputs, samples):
        for sample in samples:
            targets = sample.gt_instances
            boxes = scale_boxes(targets.bboxes, [1 / factor for factor in sample.scale_factor])
            scores = torch.rand(len(targets))
            sample.pred_instances = InstanceData(bboxes=boxes, labels=targets.labels, scores=scores)
        return samples

    loss = _forward = extract_feat = None


@pytest.mark.parametrize("truth", DATA_SETS)
def test_a_model_that_returns_its_targets(truth):
    shapes.write_files()
    shared = {"pipeline": PIPELINE, "test_mode": True, "metainfo": {"classes": ("car", "person")}}
    loader = {
        "dataset": DATA_SETS[truth] | shared,
        "sampler": {"type": "DefaultSampler", "shuffle": False},
        "batch_size": 2,
    }
    metric = {"type": "CaltechEvalMetric", "truth": truth, **shapes.STRICT}
    model = {"type": "OwnTargets", "data_preprocessor": {"type": "DetDataPreprocessor"}}
    config = {"default_scope": "mmdet", "model": model, "work_dir": "work"}
    for loop in ("val", "test"):
        config |= {f"{loop}_dataloader": loader, f"{loop}_evaluator": metric, f"{loop}_cfg": {}}
    runner = Runner.from_cfg(Config(config))
    for scores in (runner.val(), runner.test()):
        assert scores["caltech_eval/AP"] == pytest.approx(1)
