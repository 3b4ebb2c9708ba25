"""Turns the report's mappings and page into C++. Usage: generate_report_data.py OUTPUT_FOLDER INPUT..."""

import re
import sys
from pathlib import Path

from usvm_build import catalogue
from usvm_build.cxx import literal, write_generated


def check_words(place: str, text: str, known: set[str]) -> str:
    if unknown := [word for word in re.findall(r"[\w.-]+", text) if word not in known]:
        raise SystemExit(f"{place} names {', '.join(unknown)}, which the catalogue does not have")
    return text


def demonstrations(binding: set[str]) -> str:
    path = catalogue.EXPECTED / "demonstrations.ini"
    text = "constexpr Demonstration kDemonstrations[] = {\n"
    for name, ids in catalogue.read_ini(path)["demonstrations"].items():
        capability = check_words(str(path), name.upper(), catalogue.capability_names())
        text += f"    {{{literal(capability)}, {literal(check_words(f'{path}: {capability}', ids, binding))}}},\n"
    return text + "};\n"


def sycl_needs(binding: set[str], type_words: set[str]) -> str:
    path = catalogue.EXPECTED / "sycl.ini"
    sections = catalogue.read_ini(path)
    text = "constexpr SyclNeed kSyclNeeds[] = {\n"
    for name, keys in sections.items():
        place = f"{path}: [{name}]"
        if not {"title", "requires"} <= set(keys) <= {"title", "requires", "types", "extends"}:
            raise SystemExit(f"{place} needs title and requires, and may have only types and extends besides")
        base = sections[check_words(place, keys["extends"], set(sections))] if "extends" in keys else {}
        types, requires = (f"{base.get(key, '')} {keys.get(key, '')}".strip() for key in ("types", "requires"))
        fields = (name, keys["title"], check_words(place, types, type_words), check_words(place, requires, binding))
        text += f"    {{{', '.join(map(literal, fields))}}},\n"
    return text + "};\n"


def page(template: Path) -> str:
    """The template with its style sheets and scripts inlined, split where the title, the summary and the data go."""

    def read(match: re.Match[str]) -> str:
        return (template.parent / match[1]).read_text(encoding="utf-8")

    html = template.read_text(encoding="utf-8")
    html = re.sub(r'<link rel="stylesheet" href="(.+?)">', lambda match: f"<style>\n{read(match)}</style>", html)
    html = re.sub(r'<script src="(.+?)"></script>', lambda match: f"<script>\n{read(match)}</script>", html)
    pieces = re.split(r"@(?:TITLE|SUMMARY|DATA)@", html)
    return "constexpr const char* kPagePieces[] = {\n" + "".join(f"{literal(piece)},\n" for piece in pieces) + "};\n"


def main() -> None:
    output, *inputs = map(Path, sys.argv[1:])
    rows = catalogue.load()
    binding = {row.id for row in rows.requirements if row.binding}
    write_generated(output / "demonstrations.inc", demonstrations(binding))
    type_words = catalogue.capability_names() | set(rows.type_features)
    write_generated(output / "sycl_needs.inc", sycl_needs(binding, type_words))
    write_generated(output / "report_page.inc", page(next(path for path in inputs if path.suffix == ".html")))


if __name__ == "__main__":
    main()
