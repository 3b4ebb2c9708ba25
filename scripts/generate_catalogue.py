"""Turns the catalogue into C++ ids and tables. Usage: generate_catalogue.py OUTPUT_FOLDER INPUT..."""

import sys
from pathlib import Path

from usvm_build import catalogue
from usvm_build.cxx import identifier, literal, write_generated


def ids(rows: catalogue.Catalogue) -> str:
    text = "#pragma once\n\nnamespace usvm::req {\n"
    for index, row in enumerate(rows.requirements):
        text += f"inline constexpr RequirementId {identifier(row.id)}{{{index}}};\n"
    text += "}\n\nnamespace usvm::feature {\n"
    for name in rows.device_features | rows.type_features:
        text += f"inline constexpr Feature {name}{{{literal(name)}}};\n"
    return text + "}\n"


def table(kind: str, name: str, rows: list[list[str]]) -> str:
    return f"constexpr {kind} {name}[] = {{\n" + "".join(f"    {{{', '.join(row)}}},\n" for row in rows) + "};\n"


def tables(rows: catalogue.Catalogue) -> str:
    def requirement(row: catalogue.Requirement) -> list[str]:
        texts = (row.id, row.area, row.statement, row.source, row.since, row.needs, row.readings, row.unobserved)
        per_type = str(row.per == "type").lower()
        return [*map(literal, texts), f"Standing::{row.standing.title()}", per_type]

    features = rows.device_features | rows.type_features
    readings = [(each.id, each.title, each.problem, each.reading) for each in rows.readings]
    return (
        table("Requirement", "kRequirements", [requirement(row) for row in rows.requirements])
        + table("Reading", "kReadings", [[*map(literal, reading)] for reading in readings])
        + table("Area", "kAreas", [[*map(literal, area)] for area in rows.areas.items()])
        + table("FeatureMeaning", "kFeatureMeanings", [[*map(literal, feature)] for feature in features.items()])
    )


def main() -> None:
    output = Path(sys.argv[1])
    rows = catalogue.load()
    write_generated(output / "catalogue_ids.hpp", ids(rows))
    write_generated(output / "catalogue_tables.inc", tables(rows))


if __name__ == "__main__":
    main()
