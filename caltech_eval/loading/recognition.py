"""Which formats a source may be in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.source import Source
from caltech_eval.formats import unsupported
from caltech_eval.formats.common.folders import first_row, text_files, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader
from caltech_eval.formats.registry import DETECTION_READERS, FORMATS, TRUTH_READERS
from caltech_eval.loading.options import Options
from caltech_eval.messages import choose, listed, option

_HEADER_ADVICE = "A table needs a header that names its columns, such as image,class,x,y,w,h."


def possible_formats(source: Source, options: Options, of_truth: bool) -> Iterator[Format]:
    """One format that says what it is, or all the formats of plain rows that the source may be."""
    readers: Mapping[str, Reader[Any]] = TRUTH_READERS if of_truth else DETECTION_READERS
    unsupported.refuse_pickles(source)
    if options.format:
        yield FORMATS[choose(options.format, readers, f"format of {_side(of_truth)}")]
        return
    unsupported.refuse_other_tools(source)
    hints = options.hints
    has_plain_rows = False
    for name, reader in readers.items():
        if not reader.recognises(source, hints):
            continue
        if name == "coco" and not of_truth:
            _refuse_labelme_as_results(source, hints)
        if _says_what_it_is(FORMATS[name], source, of_truth):
            if not has_plain_rows:
                yield FORMATS[name]
            return
        has_plain_rows = True
        _refuse_other_rows(source, hints)
        yield FORMATS[name]
    if not has_plain_rows:
        raise _unknown_format(source, hints, of_truth)


def _says_what_it_is(format: Format, source: Source, of_truth: bool) -> bool:
    if format.name == "voc":  # only a renamed file of results is plain rows
        return of_truth or not source.alone or "det_" in source.name
    return not format.plain_rows


def _refuse_other_rows(source: Source, hints: Hints) -> None:
    table = text_table(source, hints)
    unsupported.refuse_kitti(table)
    unsupported.refuse_mot(table, by_width=True)
    if not hints.columns:
        unsupported.refuse_class_last(table)


def _refuse_labelme_as_results(source: Source, hints: Hints) -> None:
    """The reader of COCO's results takes any JSON, and could only say that a key is missing."""
    labelme = TRUTH_READERS["labelme"]
    if labelme.recognises(source, hints) and "bbox" not in json_files.opening_keys(source):
        raise _wrong_side(source, _side(of_truth=False), labelme)


def _side(of_truth: bool) -> str:
    return "ground truth" if of_truth else "detections"


def refuse_detections_as_truth(source: Source, hints: Hints) -> None:
    """For plain rows that are no ground truth: their files' names may say what they are."""
    for name, reader in DETECTION_READERS.items():
        if not FORMATS[name].plain_rows and reader.recognises(source, hints):
            raise _wrong_side(source, _side(of_truth=True), reader)


def _wrong_side(source: Source, side: str, reader: Reader[Any]) -> InputError:
    return InputError(
        f"{source.where} is not {side}, but {reader.description}. "
        "Give the ground truth first, and then the detections."
    )


def _unknown_format(source: Source, hints: Hints, of_truth: bool) -> InputError:
    _refuse_other_rows(source, hints)
    side = _side(of_truth)
    others: Mapping[str, Reader[Any]] = DETECTION_READERS if of_truth else TRUTH_READERS
    for reader in others.values():
        if reader.recognises(source, hints):
            return _wrong_side(source, side, reader)
    if source.having(".yaml", ".yml") and not text_files(source):
        return InputError(f"{source.where} is not {side}. For YOLO, name the data.yaml itself.")
    row = first_row(source, hints)
    if row and not text_table(source, hints).header:
        return InputError(
            f"{text_table(source, hints).place(0)}: {' '.join(row)[:80]!r} is no row of {side} "
            f"in a known format. {_HEADER_ADVICE}"
        )
    kinds = Counter(file.suffix or "other" for file in source.files).most_common()
    holds = listed((f"{count:,} {kind}" for kind, count in kinds), 4) or "no"
    names = listed(TRUTH_READERS if of_truth else DETECTION_READERS, 30)
    return InputError(
        f"{source.where} is not {side} in a known format; it holds {holds} file(s). "
        f"Check the path, or name the format with {option('format', of_truth=of_truth)}: {names}."
    )
