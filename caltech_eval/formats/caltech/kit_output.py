"""What dbEval leaves in results/: an ev file for each experiment and detector, and the scores."""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from glob import escape, glob
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path, file_on_disk
from caltech_eval.files.source import open_source
from caltech_eval.messages import listed, option

# A detector's name may have hyphens, and an experiment's has none. Kit 3.0.0 put a space between.
_EV_NAME = re.compile(r"ev-([^- ]+)[- ](.+)", re.IGNORECASE)
_SCORE_LINE = re.compile(r"(.+?)\s+(\d(?:[.,]\d*)?|NaN)", re.IGNORECASE)
_SIX_DECIMALS = Decimal("0.000000")  # as the kit writes a score


class EvFile(NamedTuple):
    file: File
    experiment: str
    detector: str

    def written_score(self) -> Decimal | None:
        """From results/UsaTestRocReasonable.txt, beside the folder results/UsaTest or in it."""
        folder = os.path.dirname(os.path.abspath(self.file.where))
        ending = f"Roc{self.experiment}.txt"
        paths = [folder + ending, *glob(os.path.join(escape(folder), "*" + escape(ending)))]
        for path in filter(os.path.isfile, paths):
            for line in file_on_disk(os.path.basename(path), path).lines():
                parts = _SCORE_LINE.fullmatch(line)
                if not parts:
                    raise InputError(f"{path}: {line!r} is not a detector's name and its score.")
                if parts[1].casefold() == self.detector.casefold():
                    return Decimal(parts[2].replace(",", ".")) + _SIX_DECIMALS
        return None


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
    # The kit's users often have disks that ignore letter case, where these are one detector.
    if alike or len(set(map(str.casefold, detectors))) == 1:
        return [one for one in files if one.detector in (alike or detectors)]
    raise InputError(
        f"{where} has the ev files of {listed(detectors)}. Which of them is {name}? "
        f"Give its name with {option('name', detectors[0])}, or give one ev file."
    )
