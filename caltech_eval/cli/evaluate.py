import click

from caltech_eval.analysis.baselines import find_baselines
from caltech_eval.analysis.bootstrap import interval
from caltech_eval.analysis.diagnosis import with_likely_causes
from caltech_eval.analysis.summary import Summary, summarise, summarise_baseline, with_classes_won
from caltech_eval.cli.console import MOST_CLASSES_UNASKED, json_option, say, show, show_json, table_option
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.cli.options import baseline_options, name_option, resampling_options
from caltech_eval.output.scores import class_table, flat_table, score_table


@box_command()
@json_option
@table_option
@name_option
@baseline_options
@click.option("--per-class", is_flag=True, help="A table of each detector's classes, with the best F1.")
@click.option("--score", type=float, help="Also give precision, recall and F1 at this score.")
@click.option("--interval", "with_interval", is_flag=True, help="Add a 95% bootstrap interval.")
@resampling_options
def command(
    inputs: Inputs,
    as_json: bool,
    style: str,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    per_class: bool,
    score: float | None,
    with_interval: bool,
    **resampling: int,
) -> None:
    """Give the benchmark's figure for each detector.

    TRUTH and each of DETECTIONS may be a file, a folder or an archive, in any known format.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/* --subset Reasonable --subset Occ=heavy
    """
    summaries: list[Summary] = []
    placed: dict[str, list[Summary]] = {}
    for detections, result in inputs.scored(names):
        metrics = result.shown_metrics(inputs.metric)
        if result.subset == inputs.subsets[0]:
            result = with_likely_causes(result, inputs.truth, detections, inputs.settings)
        per_class |= score is not None or (len(inputs.paths) == 1 < len(result.truth.classes) <= MOST_CLASSES_UNASKED)
        summaries.append(summarise(result, per_class or (as_json and "average_precision" in result.metrics), score))
        if with_interval:
            summaries[-1] = summaries[-1].with_interval(metrics[0].key, interval(result, inputs.metric, **resampling))
        if (baselines or baseline) and result.subset not in placed:
            found, why_not = find_baselines(result, baseline)
            placed[result.subset] = [summarise_baseline(one) for one in found]
            say(*why_not)
        del result  # so that two results' boxes are never in memory together
    if inputs.protocol.ranks_by_classes_won and len(summaries) > 1:
        summaries = with_classes_won(summaries)
    classes = [class_table(summary, metrics) for summary in summaries if per_class]
    summaries += [summary for subset in placed.values() for summary in subset]
    if as_json or style == "csv":
        say(*dict.fromkeys(note for summary in summaries for note in summary.notes if not summary.baseline))
    if as_json:
        show_json({"results": summaries})
    elif style == "csv":
        show([flat_table(summaries)], style)
    else:
        show([*classes, score_table(summaries, metrics, upright=style == "text")], style)
