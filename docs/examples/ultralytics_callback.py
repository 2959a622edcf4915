"""A benchmark's score in Ultralytics' validation, and as the fitness that chooses best.pt."""

from math import isnan

import caltech_eval as ce


def add_score(model, truth, protocol=None, subset=None):
    """Call this before `model.train` or `model.val`. Gives a list that gets each result."""
    results = []

    def on_val_start(validator):
        validator.args.save_json = True  # otherwise it does not keep its boxes

        def get_stats():
            stats = type(validator).get_stats(validator)
            result = ce.evaluate(
                truth, ce.load_detections(validator.jdict, truth), protocol, subset
            )
            results.append(result)
            metric = result.metric()
            fitness = 1 - result.value() if metric.lower_is_better else result.value()
            stats[f"metrics/{metric.heading}"] = result.value()
            stats["fitness"] = 0 if isnan(fitness) else fitness
            return stats

        # The callback on_val_end would come too late to choose best.pt.
        validator.get_stats = get_stats

    model.add_callback("on_val_start", on_val_start)
    return results
