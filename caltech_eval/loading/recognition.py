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
    readers = _readers(of_truth)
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
        unsupported.refuse_other_rows(source, hints)
        yield FORMATS[name]
    if not has_plain_rows:
        refuse_other_side(source, hints, of_truth, plain_too=True)
        raise _unknown_format(source, hints, of_truth)


def _says_what_it_is(format: Format, source: Source, of_truth: bool) -> bool:
    return not format.plain_rows or bool(format.is_named and format.is_named(source, of_truth))


def _readers(of_truth: bool) -> Mapping[str, Reader[Any]]:
    return TRUTH_READERS if of_truth else DETECTION_READERS


def _side(of_truth: bool) -> str:
    return "ground truth" if of_truth else "detections"


def refuse_other_side(
    source: Source, hints: Hints, of_truth: bool, plain_too: bool = False
) -> None:
    """For a source that could not be read: it may be the other input, in a known format."""
    for name, reader in _readers(not of_truth).items():
        if (plain_too or not FORMATS[name].plain_rows) and reader.recognises(source, hints):
            raise InputError(
                f"{source.where} is not {_side(of_truth)}, but {reader.description}. "
                "Give the ground truth first, and then the detections."
            )


def _unknown_format(source: Source, hints: Hints, of_truth: bool) -> InputError:
    side = _side(of_truth)
    if source.having(".yaml", ".yml") and not text_files(source):
        return InputError(f"{source.where} is not {side}. For YOLO, name the data.yaml itself.")
    simplest = _SIMPLEST + ("." if of_truth else ",score.")
    if source.alone and source.having(".json"):
        return InputError(f"{source.where} is JSON in a layout that is not read. {simplest}")
    unsupported.refuse_other_rows(source, hints)
    row = first_row(source, hints)
    if row and not text_table(source, hints).header:
        return InputError(
            f"{text_table(source, hints).place(0)}: {' '.join(row)[:80]!r} is no row of {side} "
            f"in a known format, nor a header that names a box's columns. {simplest}"
        )
    kinds = Counter(file.suffix or "other" for file in source.files).most_common()
    holds = listed((f"{count:,} {kind}" for kind, count in kinds), 4) or "no"
    names = listed(_readers(of_truth), 30)
    return InputError(
        f"{source.where} is not {side} in a known format; it holds {holds} file(s). "
        f"Check the path, or name the format with {option('format', of_truth=of_truth)}: {names}."
    )
