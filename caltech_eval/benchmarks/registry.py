"""The list of benchmarks, and the protocols that can be asked for by name.

Imports are much of a run, so the modules are imported in turn, only as far as a search gets.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from caltech_eval.benchmarks import caltech
from caltech_eval.errors import InputError
from caltech_eval.messages import choose
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.protocol import Protocol

Value = TypeVar("Value")

_MODULES = (
    "caltech",
    "caltech_text",
    "citypersons",
    "cvc14",  # before KAIST, since its file has KAIST's keys
    "kaist",
    "crowdhuman",
    "ecp",
    "scut",
    "nightowls",
    "widerperson",
    "tju_dhd",
    "matlab",
    "generic",
    "voc",
    "tensorflow",
    "coco",
    "yolo",
    "ilsvrc",
)


def benchmarks() -> Iterator[Benchmark]:
    return map(_benchmark_in, _MODULES)


@cache
def _benchmark_in(module: str) -> Benchmark:
    return import_module(f"caltech_eval.benchmarks.{module}").BENCHMARK


class _OfAllBenchmarks(Mapping[str, Value]):
    """The entries of each benchmark, as one table."""

    def __init__(self, entries_of: Callable[[Benchmark], Mapping[str, Value]]) -> None:
        self._entries_in = cache(lambda module: entries_of(_benchmark_in(module)))

    def __getitem__(self, key: str) -> Value:
        for entries in map(self._entries_in, _MODULES):
            if key in entries:
                return entries[key]
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for entries in map(self._entries_in, _MODULES) for key in entries)

    def __len__(self) -> int:
        return sum(map(len, map(self._entries_in, _MODULES)))

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


def _annotations_of(benchmark: Benchmark) -> dict[str, str]:
    versions = benchmark.fingerprints.items()
    return {one: annotations for annotations, own in versions for one in own.split()}


BUILT_IN = _OfAllBenchmarks(lambda benchmark: {one.name: one for one in benchmark.protocols})
DATASETS = _OfAllBenchmarks(lambda benchmark: {one.name: one for one in benchmark.datasets})
ANNOTATIONS = _OfAllBenchmarks(_annotations_of)  # by fingerprint
# With those that were registered, which go into the first of the two.
PROTOCOLS: ChainMap[str, Protocol] = ChainMap({}, BUILT_IN)  # type: ignore[arg-type]
KIT_DATASETS = caltech.DATASETS  # each has its folder, such as data-USA; the first is the usual one
FALLBACK = "generic"


def register(protocol: Protocol) -> Protocol:
    """Make a protocol of your own known by its name, in this process.

    Parameters
    ----------
    protocol : Protocol
        Its name must not be that of a built-in protocol. One of your own is replaced.

    Returns
    -------
    Protocol
        The same protocol.

    Examples
    --------
    >>> from dataclasses import replace
    >>> tall = replace(ce.PROTOCOLS["caltech"].changed(height=(80, 999)), name="tall")
    >>> ce.register(tall)
    <protocol tall>
    >>> ce.evaluate(truth, detections, "tall").protocol
    'tall'
    """
    if not isinstance(protocol, Protocol):
        raise InputError(f"register takes a Protocol, not {protocol!r}.")
    if protocol.name.casefold() in BUILT_IN:
        raise InputError(f"{protocol.name} is a built-in protocol. Give yours another name.")
    for settings in protocol.subsets.values():
        protocol.rules.changed(settings)  # a misspelt setting should fail now
    PROTOCOLS[protocol.name] = protocol
    return protocol


def find_protocol(protocol: str | Protocol) -> Protocol:
    if isinstance(protocol, Protocol):
        return protocol
    return PROTOCOLS.get(protocol) or PROTOCOLS[choose(protocol, PROTOCOLS, "protocol")]
