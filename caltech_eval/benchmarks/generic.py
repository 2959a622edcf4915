"""`generic`, for a data set of one's own: Caltech's matcher and curve, without its filters.

Every class is scored, and every box counts unless it is flagged. No box is changed or dropped.
"""

from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.metrics import AVERAGE_PRECISION, MISS_RATE, MISS_RATE_4, RECALL, hidden
from caltech_eval.scoring.object_rules import VARIANTS, ObjectRules
from caltech_eval.scoring.protocol import Protocol

GENERIC = Protocol(
    name="generic",
    reference="Caltech's matcher and curve, without its filters",
    rules=ObjectRules(ignore="region", crowd="region", difficult="bystander", integration="area"),
    metrics=(MISS_RATE, AVERAGE_PRECISION, hidden(MISS_RATE_4), RECALL),
    siblings=("matlab", "caltech", "voc2012"),
    variants=VARIANTS,
)

BENCHMARK = Benchmark(protocols=(GENERIC,))
