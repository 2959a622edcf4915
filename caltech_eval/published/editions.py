"""Which published test set a result is on. Only scores on the same one may stand together."""

from typing import NamedTuple

from caltech_eval.benchmarks.registry import EDITIONS
from caltech_eval.scoring.result import Result


class Edition(NamedTuple):
    """In the words of data/results.csv."""

    benchmark: str
    split: str
    annotations: str


CALTECH = Edition("caltech", "test", "original")
# Papers do not say which version of the new annotations they used.
CALTECH_NEW = Edition("caltech", "test", "new")
_INRIA = Edition("inria", "test", "original")
_CITYPERSONS = Edition("citypersons", "val", "citypersons")
_KAIST = Edition("kaist", "test", "sanitized")
_SCUT = Edition("scut", "test", "original")
_CROWDHUMAN = Edition("crowdhuman", "val", "crowdhuman")
_CROWDHUMAN_IMAGES = 4370

# How the annotations' name begins, and the protocols under which papers score them.
_OF_ANNOTATIONS = (
    ("original", ("caltech", "caltech-toolbox"), CALTECH),
    ("new", ("caltech", "caltech-csp"), CALTECH_NEW),
    ("INRIA", ("caltech",), _INRIA),
    ("CityPersons", ("citypersons",), _CITYPERSONS),
    ("improved KAIST", ("kaist", "kaist-python"), _KAIST),
    ("SCUT", ("scut",), _SCUT),
)
# No copy of these annotations was at hand to take a fingerprint of.
_OF_DATASET = {
    "eth": Edition("eth", "test", "original"),
    "tudbrussels": Edition("tud-brussels", "test", "original"),
}
_USUAL_OF_PROTOCOL = {
    "caltech": (CALTECH,),
    "caltech-toolbox": (CALTECH,),
    "caltech-csp": (CALTECH_NEW,),
    "citypersons": (_CITYPERSONS,),
    "kaist": (_KAIST,),
    "kaist-python": (_KAIST,),
    "scut": (_SCUT,),
    "crowdhuman": (_CROWDHUMAN,),
    "ecp": (Edition("ecp", "val", "original"),),
    "tju-dhd": tuple(
        Edition(f"tju-ped-{part}", "val", "original") for part in ("traffic", "campus")
    ),
}


def edition_of_fingerprint(protocol: str, fingerprint: str) -> Edition | None:
    name = EDITIONS.get(fingerprint, "")
    for start, protocols, edition in _OF_ANNOTATIONS:
        if name.startswith(start) and protocol in protocols:
            return edition
    return None


def edition_of(result: Result) -> Edition | None:
    truth = result.truth
    is_whole_set = not truth.caveats
    if result.protocol == "caltech" and is_whole_set and truth.dataset.casefold() in _OF_DATASET:
        return _OF_DATASET[truth.dataset.casefold()]
    if result.protocol == "crowdhuman" and len(truth.images) == _CROWDHUMAN_IMAGES:
        return _CROWDHUMAN
    return edition_of_fingerprint(result.protocol, result.fingerprint)


def editions_to_claim(result: Result) -> tuple[Edition, ...]:
    """A claim may be checked on other annotations than its own: they may explain a difference."""
    own = edition_of(result)
    usual = _USUAL_OF_PROTOCOL.get(result.protocol, ())
    if own in (CALTECH, CALTECH_NEW):
        return (CALTECH, CALTECH_NEW) if own == CALTECH else (CALTECH_NEW, CALTECH)
    return (own,) if own else usual
