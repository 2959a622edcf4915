"""Time every command and its Python call beside a peer, check that they agree, and print a table.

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
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmark_tasks import SIZES, TASKS

SCRIPTS = Path(__file__).resolve().parent
MOST_RUNS = 5
MOST_SECONDS = 6
MOST_OUTPUT = 1 << 22
SAME_ANSWER = 1e-9
TOO_LARGE = ("faster_coco_eval", "tenfold")  # it needs more memory than most machines have

TIMED = """
import json, time
{setup}
start = time.perf_counter()
value = {call}
seconds = time.perf_counter() - start
if isinstance(value, dict):
    value = next(iter(value.values()))
print("\\n" + json.dumps([seconds, value]))
"""
DERIVE_INPUTS = """
import msgspec, numpy as np
found = msgspec.json.decode(open("dt.json", "rb").read())
rows = [[one["image_id"], *one["bbox"], one["score"], one["category_id"]] for one in found]
np.save("dt.npy", rows)
images = msgspec.json.decode(open("gt.json", "rb").read())["images"]
cameras = [f"{image['file_name']},c{place % 50}" for place, image in enumerate(images)]
open("cameras.csv", "w").write("\\n".join(["image,camera", *cameras]))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: object


def process(*arguments):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        complaint = errors.read()
        if "Traceback" in complaint or os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{arguments} failed:\n{complaint}")
        # A child starts with its parent's peak of memory, so a huge output must stay unread.
        return Run(seconds, usage.ru_maxrss / 1024, output.read(MOST_OUTPUT))


def python(setup, call, whole_process):
    run = process("-c", TIMED.format(setup=setup, call=call))
    seconds, answer = json.loads(run.output.splitlines()[-1])
    return Run(run.seconds if whole_process else seconds, run.megabytes, answer)


def fastest(measure, *arguments):
    runs = []
    start = time.perf_counter()
    while len(runs) < MOST_RUNS and time.perf_counter() - start < MOST_SECONDS:
        runs.append(measure(*arguments))
    return min(runs, key=lambda run: run.seconds)


@cache
def peer_run(setup, call, whole_process, size):
    """Many tasks share a peer, which is timed once for each size."""
    return fastest(python, setup, call, whole_process)


def command_answer(words, key):
    printed = json.loads(process("-m", "caltech_eval", *words, "--json").output)
    return printed[key] if key in printed else printed["results"][0]["metrics"][key]


def measure(task, size, seed):
    """A row of the table."""

    def filled(text):
        data = os.environ["CALTECH_EVAL_DATA"]
        return text.replace("DATA/", f"{data}/").replace("SEED", str(seed))

    command = None
    call = None
    answers = []
    if task.command:
        command = fastest(process, "-m", "caltech_eval", *filled(task.command).split())
    if task.answer:
        answers.append(command_answer(filled(task.command).split(), task.answer))
    if task.python:
        setup, expression = map(filled, task.python)
        call = fastest(python, f"import caltech_eval as ce; {setup}", expression, False)
        answers.append(call.output)
    peers = {
        name: peer_run(setup, expression, bool(command), size)
        for name, setup, expression in task.peers
        if (name, size) != TOO_LARGE
    }
    answers += [peer.output for peer in peers.values()]
    if task.smaller:
        name, words = task.smaller
        peers[name] = fastest(process, "-m", "caltech_eval", *words.split())
    answers = [answer for answer in answers if answer is not None]
    if answers and max(answers) - min(answers) > SAME_ANSWER:
        sys.exit(f"{task.name}, {size}: the answers differ: {answers}")

    ours = command or call
    times = [f"{run.seconds:.3g}" if run else "" for run in (command, call)]
    beside = ["", "", ""]
    if peers:
        name = min(peers, key=lambda name: peers[name].seconds)
        seconds = peers[name].seconds
        beside = [name.replace("_", "-"), f"{seconds:.3g}", f"{ours.seconds / seconds:.2f}"]
    return [task.name, size, *times, f"{ours.megabytes:.0f}", *beside]


def measure_all(tasks, size, seed, coco_folder):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        process(str(SCRIPTS / "benchmark_inputs.py"), folder, size, str(seed))
        os.chdir(folder)
        if coco_folder and size == "real":
            for name in ("gt.json", "dt.json"):
                shutil.copyfile(coco_folder / name, name)
        process("-c", DERIVE_INPUTS)
        process("-m", "caltech_eval", "demo", "--project", "example")
        if size == "real":
            process(str(SCRIPTS / "benchmark_dense.py"), str(seed))
        for task in tasks:
            if size in task.sizes:
                rows.append(measure(task, size, seed))
                print(*rows[-1], file=sys.stderr)
        os.chdir(Path.home())
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the tasks with one of these in the name")
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="new by default")
    parser.add_argument("--coco", type=Path, help="a folder with a real gt.json and dt.json")
    given = parser.parse_args()
    coco_folder = given.coco and given.coco.resolve()
    tasks = [task for task in TASKS if any(word in task.name for word in given.words or [""])]
    rows = [
        row for size in given.sizes for row in measure_all(tasks, size, given.seed, coco_folder)
    ]

    order = [task.name for task in TASKS]
    print(f"Seed {given.seed}.\n")
    print("| Task | Input | Command, s | Python, s | MB | Beside | s | Ratio |")
    print("| --- | --- | ---: | ---: | ---: | --- | ---: | ---: |")
    for row in sorted(rows, key=lambda row: order.index(row[0])):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
