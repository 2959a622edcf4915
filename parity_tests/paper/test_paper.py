"""A paper's tables, figures and claims from one file."""

import json
import re
import shutil
import statistics
from pathlib import Path

import pytest

import caltech_eval as ce
from caltech_eval.paper import detector_runs, truths
from support import FIXTURES, close, csv_rows, headline, refusal, run, snapshot, svg_texts, write
from support.paper import SEEDS, START, TABLE, build, compiled, output, results


def test_the_example_compiles_in_two_columns():
    run("paper", "project/paper.toml", "-o", "project/out")
    page = compiled(Path("project/article.tex"))
    assert re.search(r"Two-stage \[1\] +ResNet-50 +19\.6", page)
    assert "has 19.6%" in " ".join(page.split())
    assert "\N{MINUS SIGN}7.3" in page
    assert "a made-up paper, Table 2" in page
    assert "miss rate" in page


def test_any_name_compiles_and_stays_text():
    names = [r"\input{x}%&_#$^~", "[a]*<b>|", "=1+1", "a--b \N{GREEK SMALL LETTER LAMDA}≤1 é`"]
    detectors = "".join(f"[detector.'{name}']\ndemo = 'res/Two-stage'\n" for name in names)
    quoted = '[quoted.Q]\nsource = "50% & \\\\bad"\n"demo:HO" = "3.0 +- 0.5"\n'
    build(START + detectors + quoted + TABLE)
    body = r"\input{out/numbers}\begin{document}\resizebox{3in}{!}{\input{out/main}}\end{document}"
    head = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    page = compiled(write("article.tex", head + body))
    assert all(words in page for words in ("input{x}%&", "[a]*<b>|", "a--b", "50% &"))
    assert "'=1+1" in [row["Method"] for row in csv_rows("out/main.csv")]
    assert r"| \[a]\*\<b\>\| |" in output("main.md")


def test_runs_give_the_mean_and_the_sample_deviation():
    build(START + TABLE)
    values = [headline("project/annotations", path) for path in SEEDS]
    mean, sd = statistics.mean(values), statistics.stdev(values)
    ours = results()["Ours", "demo:Reasonable:MR-2"]
    assert (ours["value"], ours["sd"]) == (close(mean), close(sd))
    assert [one["value"] for one in ours["runs"]] == values
    assert ours["signature"].startswith("caltech|Reasonable|truth=")
    assert f"| Ours | **{100 * mean:.2f}** ± {100 * sd:.2f} |" in output("main.md")
    assert "| Old | 19.57 |" in output("main.md")
    assert csv_rows("out/main.csv")[1]["demo:Reasonable:MR-2 sd"] == f"{100 * sd:.2f}"
    macros = dict(re.findall(r"\\newcommand\{\\([A-Za-z]+)\}\{(.*?)\}", output("numbers.tex")))
    assert (len(macros), macros["MainOursDemoReasonable"]) == (6, f"{100 * mean:.2f}")
    assert "\n$\\pm$: mean and sample standard deviation of 3 runs." in output("main.tex")


def test_the_best_checkpoint_is_chosen_once_for_all_columns():
    strict = '[truth.strict]\npath = "annotations"\noverlap = 0.75\n'
    choice = 'strict = "runs/seed?"\nbest_on = "demo:All"\n'
    build(strict + START + choice + '[table.t]\ncolumns = ["demo:HO", "strict:R"]\n')
    best = min(SEEDS, key=lambda path: headline("project/annotations", path, "--subset=All"))
    on_strict = results()["Ours", "strict:Reasonable:MR-2"]
    assert on_strict["value"] == headline("project/annotations", best, "--overlap=0.75")
    assert "overlap=0.75" in on_strict["signature"]
    assert "best of 3 checkpoints, chosen on demo All (MR-2)" in output("t.tex")
    assert "\nstrict has changed settings (overlap=0.75)" in output("t.tex")
    assert re.search(r"Old & .* & -- \\\\", output("t.tex"))


def test_a_checkpoint_on_another_truth_is_not_taken_on_trust():
    other = '[truth.other]\npath = "annotations"\n'
    choice = 'other = "runs/seed1"\nbest_on = "demo:R"\n[table.t]\ncolumns = ["other:R"]\n'
    assert "None of these is the chosen checkpoint" in build(other + START + choice, code=2).stderr


def test_notes_name_the_run():
    write("project/runs/seed4/set06/V000.txt")
    shutil.copytree(SEEDS[0], "project/runs/seed5")
    notes = build(START + TABLE).stderr
    assert "runs/seed4 has no detections at all" in notes
    assert "runs/seed1 and runs/seed5 score alike" in notes


def test_layout_of_a_table():
    shutil.copytree(FIXTURES / "coco/plain", "project/coco")
    coco = '[truth.coco]\npath = "coco/gt.json"\ntitle = "COCO"\n'
    table = """coco = { path = "coco/dt.json", match_images = "id" }
        [latex]
        Old = 'Old~\\cite{old}'
        [table.t]
        columns = ["demo:R", "coco:all:AP50", "demo:R:MR-4"]
        rows = [["Old"], "ours"]
        headings = { "demo:Reasonable" = "Usual" }
        decimals = 0
    """
    build(coco + START + table)
    text = output("t.tex")
    assert r" & \multicolumn{2}{c}{demo} & \multicolumn{1}{c}{COCO} \\" in text
    assert re.search(r"Usual\\,\$\\downarrow.*R MR\$\^\{-4\}\$.*AP50\\,\$\\uparrow", text)
    assert re.search(r"Old~\\cite\{old\} & 20.*\n\\midrule\nOurs", text)
    assert "cite" not in output("t.md")


def test_claims_are_compared_to_their_digits_and_all_are_reported():
    on_all = f"{100 * headline('project/annotations', 'project/res/Two-stage', '--subset=All'):.3f}"
    lucky = f"{100 * headline('project/annotations', SEEDS[1]):.3f}"
    claims = '[claims.Old]\n"demo:R" = {}\n[claims.Ours]\n"demo:R" = "{}"\n'
    build(START + claims.format("19.6", "12.3 ± 2.5"))
    assert build(START + claims.format("19.60", "12.3 ± 2.9"), 1).stdout.count("Not repro") == 2
    printed = build(START + TABLE + claims.format(on_all, lucky), code=1).stdout
    assert "the subset All" in printed
    assert "runs/seed2 alone" in printed
    assert [one["reproduced"] for one in json.loads(output("results.json"))["claims"]] == [
        False
    ] * 2


def test_each_input_is_loaded_once(monkeypatch):
    loaded = []

    def counting(loader):
        return lambda path, *more, **keywords: (
            loaded.append(path) or loader(path, *more, **keywords)
        )

    monkeypatch.setattr(truths, "load_ground_truth", counting(truths.load_ground_truth))
    monkeypatch.setattr(detector_runs, "load_detections", counting(detector_runs.load_detections))
    more = """[truth.same]
        path = "./annotations"
        [column.strict]
        score = "demo:R"
        overlap = 0.75
        minus = "Old"
        [figure.f]
        panels = ["demo:All"]
        [table.other]
        columns = ["strict", "same:R"]
        rows = ["Ours"]
        [claims.Old]
        "demo:Small" = "0"
        tolerance = 100
    """
    paper = ce.build_paper(write("project/paper.toml", START + more + TABLE))
    assert (len(loaded), paper.reproduced) == (5, True)
    assert not Path("out").exists()


def test_figures_share_their_styles_and_builds_are_repeatable():
    figures = """[style]
        colours = { Old = "#123456" }
        [figure.a]
        panels = ["demo:R", "demo:All"]
        formats = ["svg", "pdf"]
        titles = ["Left", "Right"]
        [figure.b]
        panels = ["demo:R"]
        rows = ["Ours"]
        formats = ["svg"]
    """
    build(START + figures)
    assert {"Left", "Right", "19.57% Old"} <= set(svg_texts("out/a.svg"))
    assert "#123456" in output("a.svg")
    assert all("#d55e00" in output(name) for name in ("a.svg", "b.svg"))
    before = snapshot("out")
    build(START + figures)
    assert snapshot("out") == before


def test_no_file_of_the_author_is_replaced_and_no_old_table_stays():
    write("out/main.tex", "my article")
    assert "not from an earlier build" in build(START + TABLE, code=2).stderr
    build(START + TABLE.replace("main", "first"))
    before = snapshot(".")
    before.pop(Path("project/paper.toml"))
    assert "old numbers" in build(START + TABLE.replace("main", "second"), code=2).stderr
    assert before.items() <= snapshot(".").items()
    assert output("main.tex") == "my article"
    assert "would change" in refusal("paper", "project/paper.toml", "-o", "project/res/Two-stage")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[truth.demo]", "version = 2\n[truth.demo]", "version is 2"),
        ("[table.", "[tables.", "tables is not a known key. Did you mean table?"),
        ("columns", "colums", "table.main.colums is not a known key. Did you mean columns?"),
        ('path = "annotations"', "", "truth.demo: It lacks the required field `path`"),
        ('"annotations"', '"annotations"\noverlab = 1', "truth.demo.overlab"),
        ('"annotations"', '"annotations"\noverlap = 50', "truth.demo: A setting is not valid"),
        ('"annotations"', '"annotations"\nstep = "x"', "truth.demo.step: Expected `int"),
        ('"annotations"', '"nowhere"', f"truth.demo: {Path('project/nowhere')} does not exist"),
        ('demo = "runs', 'dmeo = "runs', "detector.Ours.dmeo is not a known key"),
        ("seed*", "sed*", "detector.Ours.demo: Nothing matches"),
        ('"runs/seed*"', '["runs/seed*", "runs/seed1"]', "twice"),
        ('Two-stage"', 'Two-stage"\nbest_on = "demo:R"', "detector.Old.best_on: It needs two"),
        ('"res/Two-stage"', '"res\\two"', "backslash"),
        ("detector.Old", "detector.RPN+BF", 'as in [detector."RPN+BF"]'),
        ("demo:HO", "demo:Hevy", "table.main.columns: There is no caltech subset"),
        ("demo:HO", "demo:R", "twice"),
        ("table.main", "table.numbers", "table.numbers: Another file"),
        ("table.main", 'table."../main"', "only letters"),
        ("columns", 'rows = ["Nobody"]\ncolumns', "table.main.rows: 'Nobody' is not a detector"),
        ("columns", 'headings = { "demo:All" = "A" }\ncolumns', "table.main.headings"),
        ("[table", '[latex]\nOdl = "x"\n[table', "latex.Odl"),
        ("[table", '[quoted.Q]\n"demo:R" = "1"\n[table', "quoted.Q.source"),
        ("[table", '[quoted.Q]\nsource = "s"\n"demo:R" = 0.0958\n[table', 'Write "9.58", or'),
        ("path = ", "path =\N{NO-BREAK SPACE}", "in 'path =\\xa0"),
        ("[table", '[claims.Old]\n"demo:R" = "good"\n[table', 'claims.Old."demo:R": '),
        ("[table", '[claims.HOG]\n"demo:R" = "1"\n[table', "files of its own"),
        ("[table", '[claims.Old]\ntolerance = "wide"\n[table', "claims.Old.tolerance"),
        ("[table", '[figure.f]\npanels = ["demo:R"]\nwidth = "half"\n[table', "figure.f.width"),
        ("[table", '[detector."Old."]\ndemo = "runs/seed1"\n[table', "would mean both"),
    ],
)
def test_errors_name_the_key(old, new, words):
    assert words in build((START + TABLE).replace(old, new), code=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_and_a_quoted_score_under_one_percent(ending):
    text = f'{START}[quoted.Q]\nsource = "s"\n"demo:R" = "0.41%"\n{TABLE}'
    build(text.replace("\n", ending).encode())
    assert re.search(r"Q.*0\.41", output("main.md"))


def test_a_file_of_version_1_with_every_key_still_builds():
    shutil.copy(FIXTURES / "paper/version-1.toml", "project/paper.toml")
    assert ce.build_paper("project/paper.toml").reproduced


def test_the_three_kinds_of_baseline_across_benchmarks(public):
    text = f"""
        [truth.caltech]
        path = '{public / "caltech/annotations"}'
        [truth.city]
        path = '{public / "citypersons/val_gt.json"}'
        [detector.Ours]
        city = '{public / "citypersons-more/csp.json"}'
        [table.main]
        columns = ["caltech:Reasonable", "city:Reasonable", "city:Reasonable_occ=heavy"]
        rows = ["RPN+BF", "LDCF", "RepLoss", "MGAN", "Ours"]
        [figure.curves]
        panels = ["caltech:Reasonable", "city:Reasonable"]
        rows = ["HOG", "LDCF", "Ours"]
        formats = ["svg"]
        [claims.Ours]
        "city:Reasonable" = "11.0"
    """
    assert "language model" in build(text).stderr
    rows = [line.replace("**", "").split(" | ") for line in output("main.md").splitlines()]
    assert rows[0][3] == "city (MR-2) HO ↓ |"
    assert [row[0] for row in rows[2:7]] == [
        "| RPN+BF †",
        "| LDCF ‡",
        "| RepLoss §",
        "| MGAN",
        "| Ours",
    ]
    assert (rows[4][2], rows[5][1][-1], rows[5][2][-1]) == ("13.2", "§", "†")
    assert all(f"\n\\{mark}{{}} " in output("main.tex") for mark in ("dag", "ddag", "S"))
    assert {"68.46% HOG", "24.80% LDCF ‡", "city, Reasonable"} <= set(svg_texts("out/curves.svg"))
