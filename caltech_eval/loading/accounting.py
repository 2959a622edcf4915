"""Account for every file of a source, and say in one line how it was read."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace

from caltech_eval.boxes import B, Decision
from caltech_eval.boxes.decisions import ASKED, BY_FORMAT, DECLARED
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import is_backup, is_list_or_document
from caltech_eval.formats.common.format import Reading
from caltech_eval.loading.options import spelt_option
from caltech_eval.messages import counted

_MAY_HOLD_BOXES = (".txt", ".csv", ".tsv", ".xml", ".json", ".odgt", ".vbb", ".mat", ".zip", ".tar")
_LONGEST_PATH = 50  # that the line shows whole


def unread_files(
    reading: Reading[B], source: Source, could_change: Callable[[File], bool]
) -> list[str]:
    """A fact about the files that may hold boxes and were not read.

    `could_change` tells those that would have changed the result, which stop the run.
    """
    read = set(map(id, reading.files))
    unread = [file for file in source.having(*_MAY_HOLD_BOXES) if id(file) not in read]
    unread = [f for f in unread if "ImageSets/" not in f.name and not is_list_or_document(f)]
    if unread and reading.images_by == "file":
        folders = {file.folder for file in reading.files}
        stems = {(file.folder, file.stem) for file in reading.files}
        for file in unread:
            is_new = file.folder in folders and (file.folder, file.stem) not in stems
            if is_new and not is_backup(file) and could_change(file):
                raise InputError(
                    f"{file.where} seems to hold the boxes of an image, but is not in the format "
                    f"of {reading.files[0].where}. Convert it, or move it away."
                )
    if not unread:
        return []
    return [f"{counted(len(unread), 'other file')} not read, such as {unread[0].name}"]


def _sentence(decision: Decision, of_truth: bool) -> str:
    if decision.reason in (ASKED, BY_FORMAT, DECLARED) or not decision.option:
        return f"{decision.value} ({decision.reason})"
    return f"{decision.value} ({decision.reason}; see {spelt_option(decision.option, of_truth)})"


def with_summary(
    boxes: B, source: Source, description: str, amount: str, facts: Iterable[str], of_truth: bool
) -> B:
    """Sets the note that begins with "Read"."""
    where = source.where
    if len(where) > _LONGEST_PATH:
        where = os.path.join("...", os.path.basename(where))
    decisions = [_sentence(decision, of_truth) for decision in boxes.decisions if decision.value]
    parts = "; ".join([amount, *decisions, *facts])
    return replace(boxes, notes=(f"Read {where} as {description}: {parts}.",))
