"""Every public name has a numpydoc docstring whose example runs."""

import doctest
import inspect

import pytest

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from support.ev_files import write_ev

NOT_CODE = ("PROTOCOLS", "__version__")
PUBLIC = [name for name in ce.__all__ if name not in NOT_CODE]


@pytest.fixture(scope="module")
def known_names():
    """What the examples take for granted."""
    truth = ce.load_ground_truth(DATA / "annotations")
    detections = ce.load_detections(DATA / "res/Two-stage", truth)
    result = ce.evaluate(truth, detections)
    return {"ce": ce, "DEMO": DATA, "truth": truth, "detections": detections, "result": result}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, known_names):
    text = inspect.getdoc(getattr(ce, name))
    if "results/UsaTest" in text:
        write_ev((known_names["truth"], known_names["detections"]))
    assert "Examples\n--------" in text
    test = doctest.DocTestParser().get_doctest(text, dict(known_names), name, None, None)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isfunction(getattr(ce, name))])
def test_every_parameter_is_described(name):
    function = getattr(ce, name)
    described = inspect.getdoc(function).partition("Parameters\n")[2].partition("Examples\n")[0]
    assert [one for one in inspect.signature(function).parameters if one not in described] == []
