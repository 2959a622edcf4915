"""Facts, named columns, test servers, headings and marks in a paper's tables."""

import gc
import re
import statistics
import weakref
from pathlib import Path

import pytest

import caltech_eval as ce
from caltech_eval.paper import detector_runs
from support import close, csv_rows, headline, load, run, svg_texts, write
from support.paper import SEEDS, START, build, compiled, output, results

TRUTH, OLD = "project/annotations", "project/res/Two-stage"
PAGE = r"""\documentclass{article}\usepackage[textwidth=6.875in]{geometry}\usepackage{booktabs}
\input{out/numbers}\begin{document}\noindent\input{out/t}%s\end{document}"""
FACTS = """
[facts.old]
Backbone = '=R_50 & 100%'
"Soft NMS" = false
"Time (s)" = 0.30
Year = 2016
[facts.Ours]
"Soft NMS" = true
"Time (s)" = 0.13
"""


def table(*columns, more=""):
    return f"[table.t]\ncolumns = {list(columns)}\n{more}\n"


def cells(name="t"):
    lines = [line for line in output(f"{name}.md").splitlines() if line.startswith("|")]
    heading, _, *rows = [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]
    return heading, {row[0]: row[1:] for row in rows}


def test_a_mistyped_fact_needs_attention():
    paper = write(
        "project/paper.toml", START + FACTS + 'Backbon = "R50"\n' + table("Backbone", "demo:R")
    )
    (warning,) = [text for text in ce.build_paper(paper).warnings if "fact" in text]
    assert "Backbon is shown nowhere. Did you mean Backbone?" in warning


def test_latex_in_double_quotes():
    stopped = build(START + table("demo:R") + '[latex]\nOurs = "\\textbf{Ours}"', code=2)
    assert "single quotes" in stopped.output


def test_facts_keep_their_place_their_digits_and_their_text():
    build(START + FACTS + table("Backbone", "Soft NMS", "demo:R", "Time (s)", "Year"))
    heading, rows = cells()
    assert heading[1:] == ["Backbone", "Soft NMS", "demo (MR-2) R ↓", "Time (s)", "Year"]
    assert rows["Old"] == [r"=R\_50 \& 100%", "", "19.57", "0.30", "2016"]
    assert [rows["Ours"][place] for place in (0, 1, 3)] == ["\N{EN DASH}", "✓", "0.13"]
    old, ours = csv_rows("out/t.csv")
    assert (old["Backbone"], old["Time (s)"], ours["Soft NMS"]) == ("'=R_50 & 100%", "0.30", "true")
    assert "50 & 100%" in compiled(write("article.tex", PAGE % ""))


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ("overlap = 0.75", ["--overlap", 0.75]),
        ("where = 'height<90'", ["--where", "height<90"]),
        ("fppi = 0.1", ["--fppi", 0.1, "--metric", "miss rate"]),
        ("threshold = 0\nmetric = 'precision'", ["--score", 0, "--metric", "precision"]),
        ("best_f1 = true", ["--best-f1", "--metric", "F1"]),
        ("metric = 'MR-4'", ["--metric", "MR-4"]),
    ],
)
def test_a_named_column_gives_what_evaluate_gives(keys, options):
    build(f"{START}[column.own]\nscore = 'demo:All'\n{keys}\n" + table("demo:All", "own"))
    printed = run("evaluate", TRUTH, OLD, "--subset", "All", *options).stdout
    shown = cells()[1]["Old"][1].strip("*")
    assert re.findall(r"Two-stage +(\S+)", printed)[-1] == shown
    assert results()["Old", "demo:All:MR-2"]["value"] == headline(TRUTH, OLD, "--subset", "All")
    assert f"\\newcommand{{\\TOldOwn}}{{{shown}}}" in output("numbers.tex")


def test_a_columns_condition_holds_beside_that_of_its_truth():
    text = START.replace('"annotations"', '"annotations"\nwhere = "height>60"')
    build(f"{text}[column.own]\nscore = 'demo:R'\nwhere = 'height<90'\n" + table("own"))
    both = headline(TRUTH, OLD, "--where", "height>60", "--where", "height<90")
    assert results()["Old", "own"]["value"] == both


def test_a_difference_has_its_sign_a_macro_and_a_claim():
    columns = """
        [column.strict]
        score = "demo:R"
        overlap = 0.75
        [column.gain]
        score = "demo:R"
        minus = "old"
        [column.loss]
        score = "strict"
        minus = "Ours"
    """
    gain = statistics.mean(headline(TRUTH, seed) for seed in SEEDS) - headline(TRUTH, OLD)
    text = START + columns + table("gain", "strict", "loss") + "[claims.Ours]\ngain = '{}'\n"
    build(text.format(f"{100 * gain:.2f}"))
    scores = {key: one["value"] for key, one in results().items()}
    assert scores["Ours", "gain"] == close(gain)
    loss = scores["Old", "strict"] - scores["Ours", "strict"]
    _, rows = cells()
    assert (rows["Ours"][0], rows["Old"][2]) == (f"{100 * gain:.2f}", f"+{100 * loss:.2f}")
    assert rows["Old"][0] == "\N{EN DASH}"
    assert float(csv_rows("out/t.csv")[1]["gain"]) == round(100 * gain, 2)
    page = compiled(write("article.tex", PAGE % r"\par by \TOursGain{} or $\TOursGain$"))
    assert page.count(f"\N{MINUS SIGN}{-100 * gain:.2f}") == 3
    assert "does not hold" in build(text.format(f"+{-100 * gain:.2f}"), code=1).stderr


@pytest.mark.parametrize("protocol", ["protocol = 'citypersons'", ""])
def test_a_test_server_needs_no_path(protocol):
    quoted = f"""
        [truth.server]
        {protocol}
        [quoted.Ours]
        source = "the leaderboard"
        "server:Reasonable" = "8.1"
        [quoted.Theirs]
        source = "their paper"
        "server:Reasonable" = "9.25"
    """
    said = build(START + quoted + table("demo:R", "server:Reasonable")).stderr
    _, rows = cells()
    assert list(rows) == ["Theirs ¶", "Old", "Ours"]
    assert rows["Ours"][1] == ("**8.1** ¶" if protocol else "8.1 ¶")
    assert ("a protocol" in said) == (not protocol)


def test_a_paper_of_quoted_scores_alone():
    build("[truth.s]\n[quoted.A]\nsource = 'x'\n's:Hard:MR-2' = '5.0'\n" + table("s:Hard:MR-2"))
    assert cells() == (["Method", "s (MR-2) Hard ↓"], {"A ¶": ["5.0"]})


def test_headings_are_as_papers_print_them():
    subsets = ("R", "Scale=near", "Medium", "Scale=far", "HO", "All")
    done = build(START + table(*(f"demo:{name}" for name in subsets)))
    text = output("t.tex")
    assert r"\multicolumn{6}{c}{demo (MR$^{-2}$)}" in text
    assert r" &  & \multicolumn{3}{c}{Scale} &  &  \\" in text
    assert re.findall(r"(\w+)\\,\$\\downarrow", text) == ["R", "Near", "Medium", "Far", "HO", "All"]
    assert re.search("─Scale─+\nMethod +R ↓ +Near ↓", done.stdout)


@pytest.mark.parametrize("ours", ["'{0}/MLPD_result.txt'", "'{0}/M[LB]*_result.txt'"])
def test_kaists_nine_columns_fit_a_page(ours, public):
    folder = public / "kaist"
    text = f"[truth.k]\npath = '{folder}/KAIST_annotation.json'\n"
    text += f"[detector.Ours]\nk = {ours.format(folder)}\n"
    nine = list(ce.PROTOCOLS["kaist"].subsets)[:9]
    build(text + table(*(f"k:{name}" for name in nine), more="rows = ['IATDNN-IAMSS', 'Ours']"))
    page = compiled(write("article.tex", PAGE % ""))
    assert re.search(r"Reasonable +Scale +Occlusion", page)


def test_a_recomputed_baseline_has_its_miss_rate_at_an_fppi(public):
    text = f"[truth.c]\npath = '{public / 'caltech/annotations'}'\n"
    text += "[column.at]\nscore = 'c:R'\nfppi = 0.1\n"
    said = build(text + table("at", "c:R", more="rows = ['RPN+BF', 'LDCF']")).stderr
    result = ce.evaluate(*load(public / "caltech/annotations", public / "caltech/res/RPN+BF"))
    assert results()["RPN+BF", "at"]["value"] == close(result.at(fppi=0.1).value("miss rate"))
    assert "LDCF has a dash in at." in said


def test_marks_bold_and_underlining_can_be_left_out():
    def built(keys):
        build(
            START + "[quoted.Q]\nsource = 'a paper'\n'demo:R' = '30'\n" + table("demo:R", more=keys)
        )
        return re.sub(r"(?m)^%.*", "", output("t.tex"))

    assert all(words in built("") for words in (r"\textbf", r"\underline", r"\P{}", "a paper"))
    assert not any(words in built("marks = false") for words in (r"\P{}", "a paper"))
    assert "% Q: quoted: a paper" in output("t.tex")
    assert results()["Q", "demo:Reasonable:MR-2"]["source"] == "a paper"
    assert r"\underline" not in built("underline = false")
    assert r"\textbf" in output("t.tex")
    assert r"\textbf" not in built("bold = false")
    assert r"\underline" not in built("rows = ['Q', 'Old']")


def test_a_star_in_the_terminal_marks_only_the_best(public):
    truth = public / "caltech/annotations-new/csp/gt-Reasonable.mat"
    printed = run("evaluate", truth, public / "caltech/res/HOG", "--baseline=RepLoss").stdout
    assert "‖ Its paper does not say" in printed
    assert not re.search(r"[§‡]\*|\n\* ", printed)


def test_a_scatter_plot_labels_every_point_that_it_has():
    figure = """
        [quoted.'$x$']
        source = "s"
        "demo:R" = "30"
        [quoted.Timeless]
        source = "s"
        "demo:R" = "31"
        [facts.'$x$']
        "Time (s)" = 20
        [figure.f]
        panels = ["demo:R"]
        against = "Time (s)"
        formats = ["svg"]
    """
    said = build(START + FACTS + figure).stderr
    assert {"Old", "Ours", "$x$", "Time (s)", "MR-2 (%)", "0.1", "10"} <= set(
        svg_texts("out/f.svg")
    )
    assert "Figure f: Timeless is left out. It has no fact 'Time (s)'.\n" in said


def test_the_build_ends_with_what_needs_attention():
    write("project/runs/seed4/set06/V000.txt")
    figure = "[figure.f]\npanels = ['demo:R', 'demo:All']\nrows = ['HOG', 'Old']\n"
    routine, _, attention = build(START + figure + table("demo:R", "demo:HO")).stderr.partition(
        "Needs attention:\n"
    )
    assert routine.count("Ignored in") == 1
    assert routine.count("Read project/runs/") < 4  # those that are read alike share a line
    assert attention.startswith("Figure f: HOG is left out. ")
    assert "runs/seed4 has no detections" in attention
    assert "Ignored" not in attention


def test_a_runs_boxes_are_let_go_before_the_next_is_read(monkeypatch):
    loaded = []

    def watched(*arguments, **keywords):
        gc.collect()
        assert not any(boxes() for boxes in loaded)
        detections = ce.load_detections(*arguments, **keywords)
        loaded.append(weakref.ref(detections))
        return detections

    monkeypatch.setattr(detector_runs, "load_detections", watched)
    build(START + table("demo:R") + "[figure.f]\npanels = ['demo:All']\n")
    assert len(loaded) == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (table("Backbon"), "no [truth], [column] or fact. Choose from: demo, Backbone"),
        ("[facts.Nobody]\nA = 1\n", "facts.Nobody: 'Nobody' is not a detector"),
        ("[facts.OURS]\nA = 1\n", "same row"),
        ("[facts.HOG]\nA = [1]\n", "facts.HOG.A: A fact is a text"),
        ("[facts.HOG]\ndemo = 1\n", "has that name too"),
        ("[column.demo]\nscore = 'demo:R'\n", "has that name too"),
        ("[column.c]\nscore = 0.5\n", "give threshold"),
        ("[column.'demo:All']\nscore = 'demo:R'\n", "no colon"),
        (
            "[column.c]\nscore = 'demo:R'\nheight_factor = 0.7\n[detector.Own]\nheight_factor = 1\n"
            "demo = 'res/Two-stage'\n" + table("c"),
            "detector.Own.demo: Its height_factor is not that of column.c",
        ),
        (
            "".join(
                f"[figure.{n}]\npanels = ['demo']\npictures = 'pictures'\n" for n in ("a-b", "a_b")
            ),
            "figure.a_b: the macro",
        ),
        ("[column.c]\nscore = 'c'\n" + table("c"), "made from itself"),
        ("[column.c]\nscore = 'Year'\n" + table("c"), "column.c.score: Year is a fact"),
        ("[column.c]\nscore = 'demo:R'\noverlab = 1\n", "Did you mean overlap?"),
        ("[column.c]\nscore = 'demo:R'\noverlap = 50\n" + table("c"), "column.c: A setting"),
        ("[column.c]\nscore = 'demo:R:MR-2'\nfppi = 1\n" + table("c"), "over the whole curve"),
        (
            "[column.c]\nscore = 'demo:R'\nminus = 'HOG'\n" + table("c"),
            "column.c.minus: HOG has no",
        ),
        ("[truth.s]\n[figure.f]\npanels = ['s:R']\n", "truth.s: It lacks the required field"),
        ("[quoted.Ours]\nsource = 's'\n'demo:HO' = '3'\n", "are computed"),
        ("[quoted.Q]\nsource = 's'\n'demo:HO' = '-3'\n", "under 0"),
        ("[truth.s]\n[quoted.ours]\nsource = 's'\n's:R' = '3'\n", "the detector Ours, spell it so"),
        (table("demo:R", more="rows = ['HOG', 'hog']"), "each of them once"),
        ("[figure.f]\npanels = ['demo:R']\nagainst = 'Year'\nylim = [5, 30]\n", "None of the rows"),
        ("[figure.f]\npanels = ['demo:R']\nagainst = 'Speed'\n", "figure.f.against"),
        ("[figure.f]\npanels = ['demo:R']\nagainst = 'Backbone'\n", "None of the rows"),
    ],
)
def test_errors_name_the_key(text, words):
    asked = "" if "[table" in text else table("demo:R")
    assert words in build(START + FACTS + text + asked, code=2).stderr
    assert not Path("out").exists()


DRAWING = "[figure.f]\npanels = ['demo:R']\npictures = 'pictures'\nformats = ['svg']\n"


def test_frames_with_their_boxes_are_as_draw_gives_them():
    middle = sorted(SEEDS, key=lambda path: headline(TRUTH, path))[1]
    options = ["--pictures", "project/pictures", "--fppi", 1, "--frames", 2, "-o", "a.svg"]
    run("draw", TRUTH, OLD, middle, "--name", "Old", "--name", "Ours", *options)
    build(f"{START}{DRAWING}fppi = 1\nframes = 2\n")
    assert output("f.svg") == Path("a.svg").read_text(encoding="utf-8")
    assert re.search(r"FCaption.*set06\\_V000.*middle one of 3 runs", output("numbers.tex"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("rows = ['HOG']", "figure.f.rows: HOG has no files"),
        ("xlim = [0, 1]", "figure.f.xlim is not a known key"),
        ("image = 'nowhere'", "figure.f: "),
    ],
)
def test_what_cannot_be_drawn(keys, words):
    assert words in build(START + DRAWING + keys, code=2).stderr


def test_a_fact_in_another_letter_case_is_the_same_fact():
    build(START + "[facts.Old]\nNMS = true\n[facts.Ours]\nnms = true\n" + table("Nms", "demo:R"))
    heading, rows = cells()
    assert (heading[1], rows["Old"][0], rows["Ours"][0]) == ("NMS", "✓", "✓")


def test_rows_on_different_objects_are_not_ranked():
    write("project/t.csv", "image,class,x,y,w,h\na,cat,0,0,9,9\na,dog,20,0,9,9")
    write("project/d.csv", "image,class,score,x,y,w,h\na,cat,1,0,0,9,9")
    text = "[truth.t]\npath = 't.csv'\n[detector.A]\nt = 'd.csv'\n"
    text += "[detector.B]\nt = {path = 'd.csv', only_class = 'cat'}\n"
    assert "the rows count different objects" in build(text + table("t:all:AP")).stderr
    assert cells()[1] == {"A": ["50.00"], "B": ["100.00"]}
    assert "\nB is scored on the class cat alone." in output("t.tex")


def test_every_setting_of_a_column_is_stated_wherever_it_is_named():
    column = "best_on = 'c'\n[column.c]\nscore = 'demo:R'\nheight_factor = 1.1\noverlap = 0.6\n"
    drawing = DRAWING.replace("demo:R", "c")
    said = build(START + column + drawing + table("c", more="rows = ['HOG', 'Ours']")).stderr
    stated = "demo Reasonable (MR-2), overlap=0.6, height\\_factor=1.1."
    assert f"\nc: {stated}" in output("t.tex")
    assert f"chosen on {stated}" in output("t.tex")
    assert "Scored with overlap=0.6" in output("numbers.tex")
    assert "HOG has a dash in c. It was not scored with these settings." in said


def test_the_signs_of_papers_compile_and_other_letters_get_a_warning():
    headings = "headings = {'demo:R' = 'ΔMR ΛΩ ≈∞ ★ ✔✘ é×'}"  # noqa: RUF001
    assert "pdfLaTeX" not in build(START + table("demo:R", more=headings)).stderr
    assert "MR" in compiled(write("article.tex", PAGE % ""))
    assert "pdfLaTeX may lack 行" in build(START + table("demo:R", more="corner = '行'")).stderr


def test_a_point_outside_the_limits_is_reported():
    figure = "[figure.f]\npanels = ['demo:R']\nagainst = 'Time (s)'\nylim = [0.1, 0.15]\n"
    assert "Old is left out. Its score is outside ylim" in build(START + FACTS + figure).stderr


def test_a_subtracted_score_has_its_source_though_it_is_no_row():
    text = (
        "[quoted.Q]\nsource = 'a paper'\n'demo:R' = '24'\n[column.c]\nscore = 'demo'\nminus = 'Q'\n"
    )
    build(START + text + table("c", more="rows = ['Old']"))
    assert "minus Q \\P{}.\n" in output("t.tex")
    assert "\n\\P{} Q: a paper." in output("t.tex")


def test_the_users_latex_and_row_names_are_left_alone():
    text = "[facts.Old]\nMethod = 'two stages'\n[latex]\nMR-2 = '$\\mathrm{MR-2}$'\n"
    build(START + text + table("Method", "demo", more="headings = {demo = 'MR-2'}"))
    assert r"$\mathrm{MR-2}$" in output("t.tex")
    assert output("t.csv").splitlines()[1].startswith("Old,two stages,19.57")
