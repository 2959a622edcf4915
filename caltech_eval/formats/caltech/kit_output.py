"""What dbEval leaves in results/: an ev file for each experiment and detector, and the scores."""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path, file_on_disk
from caltech_eval.files.source import open_source
from caltech_eval.messages import listed, option

# A detector's name may have hyphens, and an experiment's has none. Kit 3.0.0 put a space between.
_EV_NAME = re.compile(r"ev-([^- ]+)[- ](.+)", re.IGNORECASE)
_SCORE_LINE = re.compile(r"(.+?)\s+(\d\.\d+)")


class EvFile(NamedTuple):
    file: File
    experiment: str
    detector: str

    def written_score(self) -> Decimal | None:
        """From results/UsaTestRocReasonable.txt, which lies beside the folder results/UsaTest."""
        path = f"{os.path.dirname(os.path.abspath(self.file.where))}Roc{self.experiment}.txt"
        if not os.path.isfile(path):
            return None
        lines = map(_SCORE_LINE.fullmatch, file_on_disk(os.path.basename(path), path).lines())
        scores = {line[1]: Decimal(line[2]) for line in lines if line}
        return scores.get(self.detector)


def ev_files(path: Path, detector: str) -> list[EvFile]:
    """Those of the detector with this name, or else of the only detector there."""
    source = open_source(path)
    names = ((file, _EV_NAME.fullmatch(file.stem)) for file in source.having(".mat"))
    files = [EvFile(file, name[1], name[2]) for file, name in names if name]
    if not files:
        raise InputError(
            f"{source.where} has no file named like ev-Reasonable-HOG.mat. "
            "dbEval writes those to results/UsaTest."
        )
    own = _of_detector(files, detector, source.where)
    folders = dict.fromkeys(os.path.dirname(one.file.where) for one in own)
    if len(folders) > 1:
        raise InputError(f"There are ev files in {listed(folders)}. Give one of those folders.")
    return own


def _of_detector(files: Sequence[EvFile], name: str, where: str) -> list[EvFile]:
    detectors = list(dict.fromkeys(one.detector for one in files))
    alike = [one for one in detectors if one.casefold() == name.casefold()]
    candidates = [name] if name in detectors else alike or detectors
    if len(candidates) > 1:
        raise InputError(
            f"{where} has the ev files of {listed(candidates)}. Which of them is {name}? "
            f"Give its name with {option('name', candidates[0])}, or give one ev file."
        )
    return [one for one in files if one.detector == candidates[0]]
