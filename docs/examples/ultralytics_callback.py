"""A benchmark's score in Ultralytics' validation, and as the fitness that chooses best.pt."""

from math import isnan
from pathlib import Path

import caltech_eval as ce


def add_score(model, truth, protocol=None, subset=None):
    """Call this before `model.train` or `model.val`. Gives a list that gets each result."""
    evaluator = ce.Evaluator(protocol, subset, truth=truth, boxes="xywh")
    results = []
    users_own = {}

    # It keeps its boxes only under save_json. Outside the batches, that would make it install and
    # run an evaluator for COCO.
    def on_val_batch_start(validator):
        users_own["save_json"] = validator.args.save_json
        validator.args.save_json = True

    def on_val_batch_end(validator):
        validator.args.save_json = users_own["save_json"]

    def on_val_start(validator):
        def get_stats():
            stats = type(validator).get_stats(validator)
            evaluator.reset()
            evaluator.update(detections_of(validator))
            evaluator.compute_flat()  # for its warnings
            result = evaluator.compute()
            results.append(result)
            metric = result.metric()
            fitness = 1 - result.value() if metric.lower_is_better else result.value()
            stats[f"metrics/{metric.heading}"] = result.value()
            stats["fitness"] = 0 if isnan(fitness) else fitness
            return stats

        # The callback on_val_end would come too late to choose best.pt.
        validator.get_stats = get_stats

    for callback in (on_val_start, on_val_batch_start, on_val_batch_end):
        model.add_callback(callback.__name__, callback)
    return results


def detections_of(validator):
    """A dictionary for each image. Its rows have the ids of `class_map` for classes."""
    label_of_id = {class_id: label for label, class_id in enumerate(validator.class_map)}
    rows_of = {Path(path).name: [] for path in validator.dataloader.dataset.im_files}
    for row in validator.jdict:
        rows_of[row["file_name"]].append(row)
    entries = []
    for name, rows in rows_of.items():
        entry = {"image_id": name, "boxes": [row["bbox"] for row in rows]}
        entry["scores"] = [row["score"] for row in rows]
        entry["labels"] = [label_of_id[row["category_id"]] for row in rows]
        if len(validator.names) > 1:  # a lone class is the one to find, whatever it is called
            entry["class_name"] = [validator.names[label] for label in entry["labels"]]
        entries.append(entry)
    return entries
