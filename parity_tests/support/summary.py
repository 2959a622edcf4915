"""The table that ends a run: what was compared on real data, and how far it was from the answer."""

from collections import Counter, defaultdict

from support.agreement import KINDS
from support.reference_data import BENCHMARKS, FolderAbsent, MaintainersOnly

NO_REAL_DATA = "No test ran on the real benchmarks. `tox -e real` downloads them and runs those."
LEGEND = [
    "Each cell has the number of comparisons, then the largest difference (0.01 is one point).",
    "A printed score has few digits, so it differs by its rounding.",
]
SKIP_REASONS = {
    FolderAbsent.__name__: "Tests skipped because a benchmark's folder is absent",
    MaintainersOnly.__name__: "Tests skipped for files that only the maintainers have",
}


def cell(comparisons):
    if not comparisons:
        return "-"
    counts, differences = zip(*comparisons, strict=True)
    return f"{sum(counts):,}  {max(differences):7.2g}"


def aligned(rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        figures = [text.rjust(width) for text, width in zip(cells, widths[1:], strict=True)]
        yield "   ".join([name.ljust(widths[0]), *figures])


def summary_lines(tests):
    """tests: the record that conftest.py makes of each test that asked for real data."""
    ran = [test for test in tests if test["outcome"] in ("passed", "failed")]
    skipped = [test for test in tests if test["outcome"] in SKIP_REASONS]
    if not ran:
        return [NO_REAL_DATA]

    compared = defaultdict(lambda: defaultdict(list))
    for test in ran:
        for kind, count, difference in test["comparisons"]:
            compared[test["benchmark"]][kind].append((count, difference))
    names = list(dict.fromkeys(BENCHMARKS.values()))
    rows = [
        [name, *(cell(compared[name][kind]) for kind in KINDS)]
        for name in names
        if name in compared
    ]
    lines = [*aligned([["Benchmark", *KINDS], *rows]), *LEGEND] if rows else []

    outcomes = Counter(test["outcome"] for test in tests)
    lines.append(f"Tests on real data: {outcomes['passed']} passed, {outcomes['failed']} failed.")
    lines += [f"{text}: {outcomes[key]}." for key, text in SKIP_REASONS.items() if outcomes[key]]
    unchecked = {test["benchmark"] for test in skipped} - compared.keys()
    if unchecked:
        listed = ", ".join(sorted(unchecked, key=names.index))
        lines.append(f"Skipped, with no score checked: {listed}.")
    return lines
