"""Validate across two processes on torch.distributed, and compare the result with one pass."""

import os
import tempfile

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler

import caltech_eval as ce

IMAGES, PROCESSES = 25, 2  # an odd number, so the sampler repeats one image


def predict(image_id):
    """Stands in for a data set and a model. Its coarse scores make many ties."""
    generator = torch.Generator().manual_seed(image_id)
    near = torch.rand(6, 2, generator=generator) * 400
    boxes, labels = torch.cat([near, near + 60], dim=1), torch.randint(3, (6,), generator=generator)
    found = (boxes + 8 * torch.randn(6, 4, generator=generator)).requires_grad_()
    scores = torch.rand(6, generator=generator).round(decimals=1).bfloat16()
    return {"boxes": found, "scores": scores, "labels": labels}, {
        "image_id": torch.tensor(image_id),
        "boxes": boxes,
        "labels": labels,
    }


def validate(sampler):
    evaluator = ce.Evaluator("coco")
    for batch in DataLoader(range(IMAGES), batch_size=4, sampler=sampler):
        outputs, targets = zip(*map(predict, batch.tolist()), strict=True)
        evaluator.update(outputs, targets)
    return evaluator


def main(rank, meeting_place):
    dist.init_process_group("gloo", f"file://{meeting_place}", rank=rank, world_size=PROCESSES)
    shards = [None] * PROCESSES
    dist.all_gather_object(shards, validate(DistributedSampler(range(IMAGES))))
    result = shards[0].merge(*shards[1:]).compute()
    dist.destroy_process_group()

    alone = validate(sampler=None).compute()
    assert (result.value(), result.counts, result.signature) == (
        alone.value(),
        alone.counts,
        alone.signature,
    )
    assert 0 < result.value() < 1
    print(f"process {rank}: {result}, on {result.counts.images} images")


if __name__ == "__main__":
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # Linux's loopback
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(main, (os.path.join(folder, "meeting"),), PROCESSES)
