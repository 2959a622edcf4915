"""Write the synthetic video and the made-up detectors of `caltech-eval demo`."""

from pathlib import Path

import numpy as np
import scipy.io

FOLDER = Path(__file__).parent.parent / "caltech_eval" / "data" / "demo"
IMAGES, STEP = 600, 30
SKILLS = {"res/Sliding-window": 1.4, "res/Two-stage": 2.5, "res/Transformer": 3.3}
SKILLS |= {f"runs/seed{seed}": 2.8 for seed in (1, 2, 3)}
OBJECT = [(name, object) for name in ("id", "pos", "posv", "occl", "lock")]


def people(rng, count):
    height = rng.uniform(35, 130, count)
    return np.c_[
        rng.uniform(10, 570, count), rng.uniform(150, 220, count), 0.41 * height, height
    ].round(1)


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


if __name__ == "__main__":
    main()
