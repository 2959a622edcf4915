"""Install from a wheel and from a git URL, each in a new venv outside the checkout, and use it."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*command, code=0):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def use(name, requirement, has_extras, data):
    venv.create(name, with_pip=True)
    python, program = (
        str(Path(name, "bin", tool).absolute()) for tool in ("python", "caltech-eval")
    )
    run(python, "-m", "pip", "install", requirement)
    assert next(Path(name).glob("lib/*/site-packages/caltech_eval/py.typed"))
    assert "synthetic" in run(program, "demo")
    run(program, "demo", "--project", f"{name}-paper")
    printed = run(program, "paper", f"{name}-paper/paper.toml", "-o", f"{name}-paper/out")
    assert printed.count("Reproduced") == 2
    assert Path(f"{name}-paper/out/curves.pdf").exists()
    records = ROOT / "fixtures/tfod/plain"
    printed = run(program, "evaluate", records, records, code=0 if has_extras else 2)
    assert ("tf-pascal" if has_extras else 'pip install ".[tfrecord]"') in printed

    folder, detector = (
        (data / "public/caltech", "RPN+BF")
        if data
        else (ROOT / "fixtures/caltech/case1", "Generated")
    )
    inputs = folder / "annotations", folder / "res" / detector
    printed = run(program, "evaluate", *inputs, "--baselines")
    assert all(
        words in printed
        for words in (("9.58", "SDS-RCNN †") if data else ("50.94", "No baselines"))
    )
    run(program, "report", *inputs, "-o", f"{name}.html")
    assert "Worst videos" in Path(f"{name}.html").read_text(encoding="utf-8")
    print(f"{name}: demo, paper, report and {'a real' if data else 'a synthetic'} evaluation ran")


def main():
    path = os.environ.get("CALTECH_EVAL_DATA")
    data = Path(path).resolve() if path else None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
        use("wheel", str(next(Path("dist").glob("*.whl"))), False, data)
        use("git", f"caltech-eval[all] @ git+file://localhost{ROOT.as_posix()}", True, data)


if __name__ == "__main__":
    main()
