#!/usr/bin/env python3
"""Rewrites the measured answers in docs/consistency.md from results files."""

import argparse
import csv
import io
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from usvm_build.catalogue import SOURCE

MARKER = "<!-- scripts/tabulate_answers.py writes all that follows. -->\n"
TABLES = {
    "The 18 questions": r"alias\.",
    "Images": r"image\.",
    "Other open and undefined rows": r"sync\.(event-polling|early-visibility|new-types)"
    r"|buffer\.(device-address$|offset-pointer|overlapping|new-type-|create-buffer-capability)",
}
LITMUS_COUNTS = re.compile(r"(.+) between host and device: (\d+) forbidden in (\d+), twin (\d+) in \d+")

Cells = list[dict[str, str]]


def read_cells(usvm: Path, results: str) -> Cells:
    command = [str(usvm), "report", "--format", "csv", "--", results]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr.strip())
    return list(csv.DictReader(io.StringIO(done.stdout)))


def table(rows: list[list[str]]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~]|\b_|_\b", r"\\\g<0>", text)

    head, *body = ("| " + " | ".join(map(escaped, row)) + " |\n" for row in rows)
    return head + "|---" * len(rows[0]) + "|\n" + "".join(body)


def answers_in(cell: dict[str, str]) -> list[tuple[str, str]]:
    """Each answer with the type that gave it."""
    if cell["verdict"] != "observed":
        return [(cell["verdict"], cell["type"])] * (cell["verdict"] in ("holds", "violated", "inconclusive"))
    observations = re.split(r"; | \| ", cell["detail"])
    if cell["type"] != "-":
        return [(words, cell["type"]) for words in observations]
    # On the whole device, each observation starts with its type.
    return [(words, label) for label, _, words in (each.partition(": ") for each in observations)]


def answer_table(pattern: str, runs: dict[str, Cells]) -> str:
    types: dict[str, dict[str, dict[str, list[str]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for heading, cells in runs.items():
        for cell in cells:
            if re.match(pattern, cell["requirement"]):
                by_answer = types[f"{cell['requirement']} ({cell['standing']})"]
                for answer, label in answers_in(cell):
                    by_answer[answer][heading].append(label)
    rows = [
        [row if index == 0 else "", answer, *(", ".join(by_run[heading]) for heading in runs)]
        for row, by_answer in types.items()
        for index, (answer, by_run) in enumerate(by_answer.items())
    ]
    return table([["row", "answer", *runs], *rows])


def litmus_table(runs: dict[str, Cells]) -> str:
    counts: dict[str, dict[str, str]] = defaultdict(dict)
    for heading, cells in runs.items():
        details = [
            cell["detail"] for cell in cells if (cell["requirement"], cell["type"]) == ("sync.atomics", "core_fine")
        ]
        for match in filter(None, map(LITMUS_COUNTS.fullmatch, "".join(details).split("; "))):
            counts[match[1]][heading] = f"{match[2]} and {match[4]} of {match[3]}"
    rows = [[name, *(by_run.get(heading, "") for heading in runs)] for name, by_run in counts.items()]
    return table([["forbidden outcomes of the test and of its twin", *runs], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", nargs="+", metavar="HEADING=RESULTS", help="a results file for each column")
    parser.add_argument("--usvm", type=Path, default=SOURCE / "build/bin/usvm", help="the program that reads them")
    parser.add_argument("--page", type=Path, default=SOURCE / "docs/consistency.md", help="the page to rewrite")
    arguments = parser.parse_args()
    files = {heading: results for heading, _, results in (each.partition("=") for each in arguments.columns)}
    if len(files) != len(arguments.columns) or not all(files.values()):
        parser.error("each column must be HEADING=RESULTS, with a heading of its own")
    try:
        kept, marker, _ = arguments.page.read_text(encoding="utf-8").partition(MARKER)
        if not marker:
            raise SystemExit(f"{arguments.page} lacks the line {MARKER.strip()}")
        runs = {heading: read_cells(arguments.usvm, results) for heading, results in files.items()}
        sections = {title: answer_table(pattern, runs) for title, pattern in TABLES.items()}
        sections["Litmus tests between host and device, on core_fine"] = litmus_table(runs)
        tables = "".join(f"\n### {title}\n\n{text}" for title, text in sections.items())
        arguments.page.write_text(kept + marker + tables, encoding="utf-8")
    except OSError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
