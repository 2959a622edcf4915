"""Results are remembered, within bounds, and never travel with a pickle."""

import pickle

from support import RESULTS, TRUTH, load

CALLS = []


def doubled(owner, number):
    CALLS.append(number)
    return 2 * number


def calls_for(owner, *numbers):
    CALLS.clear()
    assert [owner.remember(doubled, number) for number in numbers] == [2 * n for n in numbers]
    return CALLS


def test_detections_keep_only_the_latest_result_of_a_function():
    truth, detections = load(TRUTH, RESULTS)
    assert calls_for(truth, 1, 1, 2, 1) == [1, 2]
    assert calls_for(detections, 1, 1, 2, 1) == [1, 2, 1]


def test_a_pickle_holds_nothing_that_was_remembered():
    truth, _ = load(TRUTH, RESULTS)
    calls_for(truth, 1)
    assert calls_for(pickle.loads(pickle.dumps(truth)), 1) == [1]
    assert calls_for(truth, 1) == []
