"""Write the synthetic video, its pictures and the made-up detectors of `caltech-eval demo`."""

from pathlib import Path

import numpy as np
import scipy.io
from PIL import Image, ImageDraw

import caltech_eval as ce
from caltech_eval.analysis.frame_choice import choose_frames

FOLDER = Path(__file__).parent.parent / "caltech_eval" / "data" / "demo"
IMAGES, STEP = 600, 30
SKILLS = {"res/Sliding-window": 1.4, "res/Two-stage": 2.5, "res/Transformer": 3.3}
SKILLS |= {f"runs/seed{seed}": 2.8 for seed in (1, 2, 3)}
OBJECT = [(name, object) for name in ("id", "pos", "posv", "occl", "lock")]
SIZE, HORIZON = (640, 480), 175
WALLS = ("#b9a58f", "#a3a9ad", "#c4b7a0", "#9d8f88", "#b0b5a4")
COATS = ("#34495e", "#7b3f3f", "#3f6b55", "#5b4a78", "#2f5d8a")
# Pictures are made for the frames that `draw` chooses for these detectors.
DRAWN = (
    ["res/Sliding-window", "res/Two-stage", "runs/seed1"],
    ["res/Sliding-window", "res/Two-stage", "res/Transformer"],
    ["res/Sliding-window", "runs/seed1"],
    ["res/Two-stage", "runs/seed1"],
    ["res/Two-stage"],
)
FRAMES_OF_EACH = 4


def people(rng, count):
    height = rng.uniform(35, 130, count)
    return np.c_[
        rng.uniform(10, 570, count), rng.uniform(150, 220, count), 0.41 * height, height
    ].round(1)


def draw_street(pen, rng):
    width, height = SIZE
    pen.rectangle((0, 0, width, HORIZON), "#cfdde8")
    left = 0
    while left < width:
        right, roof = left + 30 * int(rng.integers(3, 6)), int(rng.integers(15, 80))
        pen.rectangle((left, roof, right, HORIZON), str(rng.choice(WALLS)))
        for x in range(left + 9, right - 12, 30):
            for y in range(roof + 12, HORIZON - 30, 32):
                pen.rectangle((x, y, x + 12, y + 17), "#6f7d88")
        left = right
    pen.rectangle((0, HORIZON, width, 365), "#c2beb6")
    pen.rectangle((0, 365, width, height), "#5d6065")
    for x in range(20, width, 130):
        pen.rectangle((x, 425, x + 70, 431), "#e4e4e0")


def draw_person(pen, box, visible_box, coat):
    x, y, width, height = box

    def at(*fractions):
        return (np.reshape(fractions, (-1, 2)) * [width, height] + [x, y]).ravel().tolist()

    limb = max(round(0.17 * width), 2)
    pen.line(at(0.25, 0.99, 0.45, 0.5, 0.55, 0.5, 0.75, 0.99), "#2b2f38", limb + 1)
    pen.line(at(0.14, 0.53, 0.33, 0.2, 0.67, 0.2, 0.86, 0.53), coat, limb)
    pen.rectangle(at(0.3, 0.18, 0.7, 0.56), coat)
    pen.ellipse(at(0.32, 0.01, 0.68, 0.17), "#b98a68")
    if visible_box.any():  # a hedge hides the rest
        pen.rounded_rectangle(at(-0.3, visible_box[3] / height, 1.3, 1.03), 4, "#5f7f52")


def write_pictures():
    truth = ce.load_ground_truth(FOLDER / "annotations", dataset="UsaTest01001")
    results = {
        name: ce.evaluate(truth, ce.load_detections(FOLDER / name, truth), fppi=0.1)
        for name in SKILLS
    }
    every = np.ones(IMAGES, dtype=bool)
    chosen = set()
    for names in DRAWN:
        chosen.update(choose_frames([results[one] for one in names], every, FRAMES_OF_EACH).images)
    (FOLDER / "pictures").mkdir(exist_ok=True)
    for image in chosen:
        rng = np.random.default_rng(image)
        picture = Image.new("P", SIZE)
        pen = ImageDraw.Draw(picture)
        draw_street(pen, rng)
        own = truth.take(truth.image == image)
        far_to_near = np.argsort(own.xyxy[:, 3])
        for row in far_to_near:
            draw_person(pen, own.xywh[row], own.visible_box[row], str(rng.choice(COATS)))
        picture.save(FOLDER / f"pictures/{truth.images.names[image]}.png", optimize=True)


def main():
    rng = np.random.default_rng(0)
    scenes = [people(rng, rng.poisson(1.1)) for _ in range(IMAGES)]
    frames = np.empty((1, IMAGES * STEP), dtype=object)
    frames.fill(np.zeros((0, 0)))
    for number, boxes in enumerate(scenes, 1):
        shown = [
            box * [1, 1, 1, rng.uniform(0.3, 1)] if rng.random() < 0.2 else np.zeros(4)
            for box in boxes
        ]
        rows = [
            (1.0, box, seen.round(1), float(seen.any()), 0.0)
            for box, seen in zip(boxes, shown, strict=True)
        ]
        frames[0, number * STEP - 1] = np.array(rows, dtype=OBJECT)
    annotation = {
        "nFrame": float(frames.size),
        "objLists": frames,
        "objLbl": np.array([["person"]], dtype=object),
    }
    (FOLDER / "annotations/set06").mkdir(parents=True, exist_ok=True)
    scipy.io.savemat(
        FOLDER / "annotations/set06/V000.vbb", {"A": annotation, "vers": 1.4}, do_compression=True
    )

    for name, skill in SKILLS.items():
        rows = []
        for number, boxes in enumerate(scenes, 1):
            found = boxes + rng.normal(0, 0.035, boxes.shape) * boxes[:, 3:]
            clutter = people(rng, rng.poisson(2))
            scores = np.r_[rng.normal(skill, 1.3, len(found)), rng.normal(0, 1, len(clutter))]
            rows.append(np.c_[np.full(len(scores), number * STEP), np.r_[found, clutter], scores])
        (FOLDER / name / "set06").mkdir(parents=True, exist_ok=True)
        np.savetxt(FOLDER / name / "set06/V000.txt", np.vstack(rows), "%d,%.0f,%.0f,%.0f,%.0f,%.3f")
    write_pictures()


if __name__ == "__main__":
    main()
