"""The list of benchmarks, and the protocols that can be asked for by name."""

from types import MappingProxyType

from caltech_eval.benchmarks import (
    caltech,
    caltech_text,
    citypersons,
    coco,
    crowdhuman,
    cvc14,
    ecp,
    generic,
    ilsvrc,
    kaist,
    matlab,
    nightowls,
    scut,
    tensorflow,
    tju_dhd,
    voc,
    widerperson,
    yolo,
)
from caltech_eval.errors import InputError
from caltech_eval.messages import choose
from caltech_eval.scoring.protocol import Protocol

_BENCHMARKS = [
    module.BENCHMARK
    for module in (
        *(
            caltech,
            caltech_text,
            citypersons,
            cvc14,
            kaist,
            crowdhuman,
            ecp,
        ),  # cvc14's file has KAIST's keys
        *(scut, nightowls, widerperson, tju_dhd),
        *(matlab, generic, voc, tensorflow, coco, yolo, ilsvrc),
    )
]

BUILT_IN = MappingProxyType({one.name: one for bench in _BENCHMARKS for one in bench.protocols})
DATASETS = {one.name: one for bench in _BENCHMARKS for one in bench.datasets}
ANNOTATIONS = {
    fingerprint: annotations
    for bench in _BENCHMARKS
    for annotations, fingerprints in bench.fingerprints.items()
    for fingerprint in fingerprints.split()
}
LEADERBOARDS = [one for bench in _BENCHMARKS for one in bench.leaderboards]
OTHER_PROGRAMS = [one for bench in _BENCHMARKS for one in bench.other_programs]
BEFORE_CONVERSION = [one.before_conversion for one in _BENCHMARKS if one.before_conversion]
PROTOCOLS = dict(BUILT_IN)  # with those that were registered
FALLBACK = generic.GENERIC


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
    return PROTOCOLS[choose(protocol, PROTOCOLS, "protocol")]
