"""Which formats a source may be in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats import unsupported
from caltech_eval.formats.common.folders import first_row, text_files, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader
from caltech_eval.formats.registry import DETECTION_READERS, FORMATS, TRUTH_READERS
from caltech_eval.loading.options import Options
from caltech_eval.messages import choose, listed, option

_SIMPLEST = "The simplest layout that is read is a CSV file with the header image,class,x,y,w,h"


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
    return not format.plain_rows or bool(format.is_named and format.is_named(source, of_truth))


def _refuse_other_rows(source: Source, hints: Hints) -> None:
    unsupported.refuse_other_rows(text_table(source, hints), bool(hints.columns))


def _side(of_truth: bool) -> str:
    return "ground truth" if of_truth else "detections"


def refuse_other_side(source: Source, hints: Hints, of_truth: bool) -> None:
    """For plain rows that could not be read: they may be the other input's, in a known format."""
    others: Mapping[str, Reader[Any]] = DETECTION_READERS if of_truth else TRUTH_READERS
    for name, reader in others.items():
        if not FORMATS[name].plain_rows and reader.recognises(source, hints):
            raise _wrong_side(source, _side(of_truth), reader)


def _wrong_side(source: Source, side: str, reader: Reader[Any]) -> InputError:
    return InputError(
        f"{source.where} is not {side}, but {reader.description}. "
        "Give the ground truth first, and then the detections."
    )


def _unknown_format(source: Source, hints: Hints, of_truth: bool) -> InputError:
    side = _side(of_truth)
    others: Mapping[str, Reader[Any]] = DETECTION_READERS if of_truth else TRUTH_READERS
    for reader in others.values():
        if reader.recognises(source, hints):
            return _wrong_side(source, side, reader)
    if source.having(".yaml", ".yml") and not text_files(source):
        return InputError(f"{source.where} is not {side}. For YOLO, name the data.yaml itself.")
    simplest = _SIMPLEST + ("." if of_truth else ",score.")
    if source.alone and source.having(".json"):
        return InputError(f"{source.where} is JSON in a layout that is not read. {simplest}")
    _refuse_other_rows(source, hints)
    row = first_row(source, hints)
    if row and not text_table(source, hints).header:
        return InputError(
            f"{text_table(source, hints).place(0)}: {' '.join(row)[:80]!r} is no row of {side} "
            f"in a known format, nor a header that names a box's columns. {simplest}"
        )
    kinds = Counter(file.suffix or "other" for file in source.files).most_common()
    holds = listed((f"{count:,} {kind}" for kind, count in kinds), 4) or "no"
    names = listed(TRUTH_READERS if of_truth else DETECTION_READERS, 30)
    return InputError(
        f"{source.where} is not {side} in a known format; it holds {holds} file(s). "
        f"Check the path, or name the format with {option('format', of_truth=of_truth)}: {names}."
    )
