"""From a pretrained model to a miss-rate curve, on the Penn-Fudan pedestrians.

    pip install transformers timm
    python detr_miss_rate.py PennFudanPed

The folder holds Annotation and PNGImages. The first run downloads the model, 160 MB.
"""

import sys
from pathlib import Path

from transformers import pipeline

import caltech_eval as ce

folder = Path(sys.argv[1])
pictures = sorted((folder / "PNGImages").glob("*.png"))
truth = ce.load_ground_truth(folder / "Annotation", images=folder / "PNGImages")

detector = pipeline("object-detection", model="facebook/detr-resnet-50")
evaluator = ce.Evaluator("generic", truth=truth, name="DETR")
for picture in pictures:
    found = detector(str(picture), threshold=0)  # its default would cut the curve short
    people = [one for one in found if one["label"] == "person"]
    evaluator.update(people, image_id=picture)

result = evaluator.compute()
print(result, *result.notes, sep="\n")
ce.plot(result).figure.savefig("detr.png")
