"""TJU-DHD's pedestrians, which its authors score with CityPersons' script.

No annotation file was seen, so it is never recognised: name the protocol.
"""

from dataclasses import replace

from caltech_eval.benchmarks.citypersons import ALIASES, CITYPERSONS, SUBSETS
from caltech_eval.scoring.benchmark import Benchmark, Edition, Leaderboard

# Its tables call these R, RS, HO, R+HO and A.
_REPORTED = ("Reasonable", "Reasonable_small", "Reasonable_occ=heavy", "Reasonable+heavy", "All")

TJU_DHD = replace(
    CITYPERSONS,
    name="tju-dhd",
    reference="CityPersons' eval_script, on TJU-DHD",
    subsets={name: SUBSETS[name] for name in _REPORTED},
    subset_aliases=ALIASES
    | {"R+HO": "Reasonable+heavy", "A": "All", "Heavy": "Reasonable_occ=heavy"},
    subset_headings={"Reasonable_occ=heavy": "HO"},
    two_senses={},
)

BENCHMARK = Benchmark(
    protocols=(TJU_DHD,),
    leaderboards=tuple(
        Leaderboard(
            edition=Edition(part, "val", "original"), protocols=("tju-dhd",), usual_for=("tju-dhd",)
        )
        for part in ("tju-ped-traffic", "tju-ped-campus")
    ),
)
