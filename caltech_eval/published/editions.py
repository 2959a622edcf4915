"""Which published test set a result is on. Only scores on the same one may stand together."""

from caltech_eval.benchmarks.registry import ANNOTATIONS, benchmarks
from caltech_eval.scoring.benchmark import Edition, Leaderboard
from caltech_eval.scoring.result import Result

LEADERBOARDS = [board for benchmark in benchmarks() for board in benchmark.leaderboards]


def leaderboard_of(result: Result) -> Leaderboard | None:
    truth = result.truth
    is_whole_set = not truth.caveats
    for board in _leaderboards_under(result.protocol):
        has_its_name = board.dataset and board.dataset.casefold() == truth.dataset.casefold()
        has_its_size = board.images == len(truth.images)
        if (
            (has_its_name and is_whole_set)
            or has_its_size
            or result.annotations in board.annotations
        ):
            return board
    return None


def edition_of(result: Result) -> Edition | None:
    board = leaderboard_of(result)
    return board.edition if board else None


def edition_of_fingerprint(protocol: str, fingerprint: str) -> Edition | None:
    for board in _leaderboards_under(protocol):
        if ANNOTATIONS.get(fingerprint) in board.annotations:
            return board.edition
    return None


def editions_to_claim(result: Result) -> list[Edition]:
    """A claim may be checked on other annotations than its own: they may explain a difference."""
    own = edition_of(result)
    if own is None:
        return [board.edition for board in LEADERBOARDS if result.protocol in board.usual_for]
    return [own, *(board.edition for board in LEADERBOARDS if own.reannotates(board.edition))]


def _leaderboards_under(protocol: str) -> list[Leaderboard]:
    return [board for board in LEADERBOARDS if protocol in board.protocols]
