from caltech_eval.analysis.diagnosis import with_likely_causes
from caltech_eval.analysis.summary import summarise
from caltech_eval.cli.console import json_option, say, show, show_json, table_option
from caltech_eval.cli.inputs import Inputs, box_command, name_option
from caltech_eval.output.scores import flat_table, score_table


@box_command()
@json_option
@table_option
@name_option
def command(inputs: Inputs, as_json: bool, style: str, names: tuple[str, ...]) -> None:
    """Give the benchmark's figure for each detector.

    TRUTH and each of DETECTIONS may be a file, a folder or an archive, in any known format.

    \b
    Example:
      caltech-eval evaluate data-USA/annotations data-USA/res/* --subset Reasonable --subset Occ=heavy
    """
    summaries = []
    for detections, result in inputs.scored(names):
        if result.subset == inputs.subsets[0]:
            result = with_likely_causes(result, inputs.truth, detections, inputs.settings)
        summaries.append(summarise(result))
    lead = result.metric(inputs.metric)
    metrics = [lead, *(metric for metric in inputs.protocol.metrics if metric.shown and metric is not lead)]
    if as_json or style == "csv":
        say(*dict.fromkeys(note for summary in summaries for note in summary.notes))
    if as_json:
        show_json({"results": summaries})
    else:
        show([flat_table(summaries) if style == "csv" else score_table(summaries, metrics)], style)
