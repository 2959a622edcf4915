"""Which formats a source may be in."""

from collections import Counter
from collections.abc import Iterator

from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats import registry, unsupported
from caltech_eval.formats.common.folders import first_row, text_files, text_table
from caltech_eval.formats.common.format import Format, Hints
from caltech_eval.loading.options import Options
from caltech_eval.messages import choose, listed, option

_SIMPLEST = "The simplest layout that is read is a CSV file with the header image,class,x,y,w,h"


def possible_formats(source: Source, options: Options, of_truth: bool) -> Iterator[Format]:
    """One format that says what it is, or all the formats of plain rows that the source may be."""
    unsupported.refuse_pickles(source)
    if options.format:
        name = choose(options.format, registry.names(of_truth), f"format of {_side(of_truth)}")
        yield registry.find_format(name)
        return
    unsupported.refuse_other_tools(source)
    hints = options.hints
    has_plain_rows = False
    for format, reader in registry.readers(of_truth, source):
        if not reader.recognises(source, hints):
            continue
        if _says_what_it_is(format, source, of_truth):
            if not has_plain_rows:
                yield format
            return
        has_plain_rows = True
        unsupported.refuse_other_rows(source, hints)
        yield format
    if not has_plain_rows:
        refuse_other_side(source, hints, of_truth, plain_too=True)
        raise _unknown_format(source, hints, of_truth)


def _says_what_it_is(format: Format, source: Source, of_truth: bool) -> bool:
    return not format.plain_rows or bool(format.is_named and format.is_named(source, of_truth))


def _side(of_truth: bool) -> str:
    return "ground truth" if of_truth else "detections"


def refuse_other_side(
    source: Source, hints: Hints, of_truth: bool, plain_too: bool = False
) -> None:
    """For a source that could not be read: it may be the other input, in a known format."""
    for format, reader in registry.readers(not of_truth, source):
        if (plain_too or not format.plain_rows) and reader.recognises(source, hints):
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
    names = listed(registry.names(of_truth), 30)
    return InputError(
        f"{source.where} is not {side} in a known format; it holds {holds} file(s). "
        f"Check the path, or name the format with {option('format', of_truth=of_truth)}: {names}."
    )
