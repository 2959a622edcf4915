"""Train for an epoch with mmengine's Runner, from a config, and keep the best checkpoint."""

import os

import job
import torch
from mmengine.config import Config
from mmengine.model import BaseModel, MMDistributedDataParallel
from mmengine.registry import DATASETS, MODELS
from mmengine.runner import Runner
from mmengine.structures import BaseDataElement, InstanceData

CONFIG = """
custom_imports = dict(imports=["caltech_eval.integrations.mmengine"], allow_failed_imports=False)
val_evaluator = [
    dict(type="CaltechEvalMetric", truth="gt.json", protocol="citypersons", subsets=["R", "All"]),
    dict(type="CaltechEvalMetric", truth="gt.json", match_images="id"),
]
default_hooks = dict(
    checkpoint=dict(type="CheckpointHook", save_best="caltech_eval/Reasonable_MR2", rule="less")
)

model = dict(type="Replay")
train_dataloader = val_dataloader = dict(
    dataset=dict(type="Shots"),
    sampler=dict(type="DefaultSampler", shuffle=False),
    collate_fn=dict(type="default_collate"),
    batch_size=2,
)
optim_wrapper = dict(optimizer=dict(type="SGD", lr=0.1))
train_cfg = dict(by_epoch=True, max_epochs=1)
val_cfg = dict()
env_cfg = dict(dist_cfg=dict(backend="gloo"))
work_dir = "work"
"""


@DATASETS.register_module()
class Shots(torch.utils.data.Dataset):
    metainfo = {"classes": ("person", "rider")}  # noqa: RUF012  # not the order of the labels

    def __len__(self):
        return job.IMAGES

    def __getitem__(self, image):
        return {"images": image}


@MODELS.register_module()
class Replay(BaseModel):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def forward(self, images, mode):
        if mode == "loss":
            return {"loss": self.weight.sum()}
        return list(map(self.sample, images.tolist()))

    def sample(self, image):
        boxes, scores, labels = map(torch.from_numpy, job.planned(image))
        facts = {"img_id": job.image_id(image), "img_path": f"data/{job.file_name(image)}"}
        instances = InstanceData(bboxes=boxes, scores=scores, labels=labels)
        return BaseDataElement(metainfo=facts, pred_instances=instances)


name = f"config{os.environ['RANK']}.py"
with open(name, "w") as file:
    file.write(CONFIG)
config = Config.fromfile(name)
if os.environ["WORLD_SIZE"] != "1":
    # The Runner's own launcher and wrapper assume a GPU.
    torch.distributed.init_process_group("gloo")
    config.launcher = "pytorch"
    Runner.wrap_model = lambda self, wrapper, model: MMDistributedDataParallel(module=model)
runner = Runner.from_cfg(config)
runner.train()
job.save(runner.val(), "caltech_eval/")
job.leave()
