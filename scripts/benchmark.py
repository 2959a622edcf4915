"""Time every command and its Python call beside a peer or a baseline, check that they agree, and print a table.

Needs Linux, CALTECH_EVAL_DATA (see docs/parity.md), and: pip install ".[all]" --group benchmark
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmark_tasks import TASKS

TIMED = """
import json, time
{setup}
start = time.perf_counter()
value = {call}
seconds = time.perf_counter() - start
print("\\n" + json.dumps([seconds, next(iter(value.values())) if isinstance(value, dict) else value]))
"""
AS_ARRAY = """
import msgspec, numpy as np
rows = msgspec.json.decode(open("dt.json", "rb").read())
np.save("dt.npy", [[row["image_id"], *row["bbox"], row["score"], row["category_id"]] for row in rows])
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: object


def process(*arguments):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=errors).pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0), errors.seek(0)
        if "Traceback" in (complaint := errors.read()) or os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{arguments} failed:\n{complaint}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def best(measure, *arguments):
    """The fastest of up to five runs, stopping after ten seconds."""
    runs, start = [], time.perf_counter()
    while len(runs) < 5 and time.perf_counter() - start < 10:
        runs.append(measure(*arguments))
    return min(runs, key=lambda run: run.seconds)


def python(setup, call, whole_process):
    run = process("-c", TIMED.format(setup=setup, call=call))
    seconds, answer = json.loads(run.output.splitlines()[-1])
    return Run(run.seconds if whole_process else seconds, run.megabytes, answer)


def measure(task, size, seed, baselines):
    def filled(text):
        return text.replace("DATA/", os.environ["CALTECH_EVAL_DATA"] + "/").replace("SEED", str(seed))

    command = call = None
    if task.command:
        command = best(process, "-m", "caltech_eval", *filled(task.command).split())
    if task.python:
        call = best(python, filled(f"import caltech_eval as ce; {task.python[0]}"), filled(task.python[1]), False)
    answers = [call.output] if call else []
    if task.answer:
        printed = json.loads(process("-m", "caltech_eval", *filled(task.command).split(), "--json").output)
        answers.append(
            printed[task.answer] if task.answer in printed else printed["results"][0]["metrics"][task.answer]
        )
    peers = {}
    for name, setup, expression in task.peers:
        if (name, size) != ("faster_coco_eval", "tenfold"):  # it needs more memory than most machines have
            if (setup, expression) not in baselines:
                baselines[setup, expression] = best(python, setup, expression, bool(command))
            peers[name] = baselines[setup, expression]
    answers = [answer for answer in (*answers, *(peer.output for peer in peers.values())) if answer is not None]
    if answers and max(answers) - min(answers) > 1e-9:
        sys.exit(f"{task.name}, {size}: the answers differ: {answers}")

    ours, cells = command or call, [f"{run.seconds:.3g}" if run else "" for run in (command, call)]
    name = min(peers, key=lambda name: peers[name].seconds, default="")
    beside = [f"{peers[name].seconds:.3g}", f"{ours.seconds / peers[name].seconds:.2f}"] if name else ["", ""]
    return [task.name, size, *cells, f"{ours.megabytes:.0f}", name.replace("_", "-"), *beside]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the tasks whose names contain one of these")
    parser.add_argument("--sizes", nargs="+", default=["small", "real", "tenfold"])
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="a new one each run by default")
    parser.add_argument("--coco", type=Path, help="a folder with gt.json and dt.json, to use as the real COCO input")
    given, rows = parser.parse_args(), []
    coco, tasks = (
        given.coco and given.coco.resolve(),
        [t for t in TASKS if any(w in t.name for w in given.words or [""])],
    )
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as folder:
            process(str(Path(__file__).with_name("benchmark_inputs.py")), folder, size, str(given.seed))
            os.chdir(folder)
            for name in ("gt.json", "dt.json") if coco and size == "real" else ():
                shutil.copyfile(coco / name, name)
            process("-c", AS_ARRAY)
            baselines = {}
            for task in (task for task in tasks if size in task.sizes):
                rows.append(measure(task, size, given.seed, baselines))
                print(*rows[-1], file=sys.stderr)
            os.chdir(Path.home())
    print(f"Seed {given.seed}.\n\n| Task | Input | Command, s | Python, s | MB | Beside | s | Ratio |")
    print("| --- | --- | ---: | ---: | ---: | --- | ---: | ---: |")
    for row in sorted(rows, key=lambda row: [task.name for task in TASKS].index(row[0])):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
