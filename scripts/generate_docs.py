#!/usr/bin/env python3
"""Writes docs/readings.md from the catalogue. With --check, says whether it is current instead."""

import argparse
import re
import textwrap

from usvm_build import catalogue

PAGE = catalogue.SOURCE / "docs/readings.md"
KHRONOS = "https://github.com/KhronosGroup"
INTRODUCTION = """\
<!-- Written by scripts/generate_docs.py from expected/readings.ini and expected/passages.ini. -->

# Readings of the draft

These are the places where the draft of `cl_khr_unified_svm`, or the core text under it, is unclear or contradicts
itself, and what this suite does about each. The page is meant for the draft's editors. `usvm explain ID` shows the
readings behind one requirement.

Links go to the draft at commit `{draft}` and to the core specification at commit `{core}`. "Issue N" is an entry of
the draft's own list of issues. "Draft b861d52e" is a later text from a fork, and what only it says ranks no higher
than `intent`.
"""


def paragraph(lead: str, text: str) -> str:
    """Wrapped, with the references to Khronos's trackers as links."""
    linked = re.sub(r"\b(Docs|CTS) #(\d+)", rf"[\1&nbsp;#\2]({KHRONOS}/OpenCL-\1/issues/\2)", text)
    return textwrap.fill(f"**{lead}** {linked}", 120, break_long_words=False, break_on_hyphens=False) + "\n"


def passage_link(passage: str, documents: dict[str, str]) -> str:
    name, lines = passage.split(":")
    anchor = "L" + lines.replace("-", "-L")
    return f"[{name}:{lines}]({KHRONOS}/OpenCL-Docs/blob/{documents[name]}?plain=1#{anchor})"


def heading_link(title: str) -> str:
    anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
    return f"[{title}](#{anchor})"


def page() -> str:
    rows = catalogue.load()
    places = catalogue.read_ini(catalogue.EXPECTED / "passages.ini")
    documents, passages = places["documents"], places["passages"]
    if unknown := set(passages) - {reading.id for reading in rows.readings}:
        raise SystemExit(f"expected/passages.ini names unknown readings: {', '.join(sorted(unknown))}")

    blocks = [INTRODUCTION.format(draft=documents["draft"][:8], core=documents["runtime"][:8])]
    blocks.append("".join(f"- {heading_link(reading.title)}\n" for reading in rows.readings))
    for reading in rows.readings:
        touched = [f"`{row.id}`" for row in rows.requirements if reading.id in row.readings.split()]
        links = [passage_link(passage, documents) for passage in passages.get(reading.id, "").split()]
        parts = {
            "The text.": reading.problem,
            "Our reading.": reading.reading,
            "Where:": ", ".join(links),
            "Requirements:": ", ".join(touched),
        }
        blocks.append(f"## {reading.title}\n")
        blocks += [paragraph(lead, text) for lead, text in parts.items() if text]
    return "\n".join(blocks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the page is out of date")
    if not parser.parse_args().check:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        raise SystemExit("docs/readings.md is out of date; run scripts/generate_docs.py")


if __name__ == "__main__":
    main()
