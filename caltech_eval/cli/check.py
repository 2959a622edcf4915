import sys

from caltech_eval.analysis.diagnosis import Search
from caltech_eval.cli.console import echo, show_json
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.shared_options import json_option, refuse_given
from caltech_eval.evaluation.job import Job
from caltech_eval.output.verdicts import diagnosis_text
from caltech_eval.scoring.selection import Selection


def _title(job: Job) -> str:
    selection, _ = Selection.split_from(job.settings)
    stated = ", ".join(f"{name} {text}" for name, text in selection.changes.items())
    return f"{job.only_subset} ({stated})" if stated else job.only_subset


@box_command(main=("subset", "protocol", "as_json"), detectors=1)
@json_option
def command(job: Job, as_json: bool) -> None:
    """Look for the usual mistakes, and give the score after each fix. Exits with 1 if it finds any.

    It tries frames that are one off, other image ids and class numbers, corners or centres for
    sizes, another scale, missing suppression, missing images, repeated rows, padded windows and
    cut-off scores. Your files are not changed.

    \b
    Example:
      caltech-eval check data-USA/annotations data-USA/res/Mine
    """
    refuse_given(["as_is"], "on check, which reports damage and does not stop")
    metric = job.protocol.metric(job.metric)
    search = Search(job.truth, job.protocol, job.only_subset, job.metric, job.settings, job.by)
    diagnosis = search.diagnose_path(job.paths[0], job.load, job.detection_options.given())
    if as_json:
        show_json(diagnosis)
    else:
        echo(diagnosis_text(diagnosis, job.protocol.name, _title(job), metric))
    sys.exit(1 if diagnosis.has_findings else 0)
