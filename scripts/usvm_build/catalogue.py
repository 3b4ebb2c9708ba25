"""Reads and checks the requirement catalogue in expected/."""

import configparser
import re
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
EXPECTED = SOURCE / "expected"
BINDING = ("core", "draft", "intent")
STANDINGS = (*BINDING, "open", "undefined")
# A device is held to the last edition of its own version. These features keep a row from older devices.
VERSION_FEATURES = {
    "2.1": {"opencl_21", "migratable"},
    "3.0": {"opencl_30", "opencl_30|ext", "device_without_svm"},
    "3.1": {"opencl_31", "opencl_31|ext"},
}
EXTENSION_FEATURES = {"ext", "ext_type", "platform_ext", "copy_with_properties"}


@dataclass(frozen=True)
class Requirement:
    id: str
    statement: str
    standing: str
    source: str
    per: str
    needs: str
    since: str = ""
    readings: str = ""
    unobserved: str = ""

    @property
    def area(self) -> str:
        return self.id.partition(".")[0]

    @property
    def binding(self) -> bool:
        return self.standing in BINDING


@dataclass(frozen=True)
class Reading:
    id: str
    title: str
    problem: str
    reading: str = ""


@dataclass(frozen=True)
class Catalogue:
    areas: dict[str, str]
    device_features: dict[str, str]
    type_features: dict[str, str]
    readings: list[Reading]
    requirements: list[Requirement]


def read_ini(path: Path, keep_case: bool = False) -> dict[str, dict[str, str]]:
    """Sections and their keys, with each value on one line."""
    parser = configparser.ConfigParser(interpolation=None, comment_prefixes=())
    parser.optionxform = str if keep_case else str.lower  # type: ignore[assignment]
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    try:
        # Only a # in the first column starts a comment: a wrapped line may begin with an issue number.
        parser.read_file(("" if line.startswith("#") else line for line in lines), str(path))
    except configparser.Error as error:
        raise SystemExit(str(error)) from error
    return {name: {key: " ".join(text.split()) for key, text in parser[name].items()} for name in parser.sections()}


def capability_names() -> set[str]:
    header = (SOURCE / "base/capabilities.hpp").read_text(encoding="utf-8")
    return set(re.findall(r'"([A-Z_]+)"', header)) | {f"BIT_{bit}" for bit in range(15, 64)}


def edition_mistakes(row: Requirement) -> list[str]:
    """A row must not bind a device whose version or extensions do not promise it."""
    clauses = set(row.needs.split())
    if (row.standing == "core") != bool(row.since):
        return ["needs `since` exactly if its standing is core"]
    if row.standing in ("draft", "intent") and not clauses & EXTENSION_FEATURES:
        return ["binds only with the extension, so it needs ext or ext_type"]
    if row.since and not re.fullmatch(r"2\.[01]|3\.[01]\.\d+|cl_\w+ \d+\.\d+\.\d+", row.since):
        return ["needs an edition in `since`, such as 2.0, 3.0.17 or cl_khr_command_buffer 0.9.4"]
    wanted = VERSION_FEATURES.get(row.since[:3])
    return [f"binds from {row.since}, so it needs {min(wanted)}"] if wanted and not clauses & wanted else []


def mistakes_in(row: Requirement, catalogue: Catalogue, type_words: set[str]) -> list[str]:
    words = set(catalogue.device_features) | (type_words if row.per == "type" else set())
    readings = {reading.id for reading in catalogue.readings}
    found = [f"needs the unknown feature {word}" for word in re.findall(r"\w+", row.needs) if word not in words]
    found += [f"names the unknown reading {name}" for name in row.readings.split() if name not in readings]
    if row.standing not in STANDINGS:
        found.append(f"has the standing {row.standing}, not one of {', '.join(STANDINGS)}")
    if row.per not in ("type", "device"):
        found.append("must be per type or per device")
    if row.binding and row.unobserved:
        found.append("is binding, so it needs a check and cannot be unobserved")
    return found


def load() -> Catalogue:
    features = read_ini(EXPECTED / "features.ini")
    catalogue = Catalogue(
        areas=read_ini(EXPECTED / "areas.ini")["areas"],
        device_features=features["device"],
        type_features=features["type"],
        readings=[Reading(name, **keys) for name, keys in read_ini(EXPECTED / "readings.ini").items()],
        requirements=[],
    )
    type_words = capability_names() | set(catalogue.type_features)
    for area in catalogue.areas:
        path = EXPECTED / f"requirements/{area}.ini"
        for name, keys in read_ini(path).items():
            try:
                row = Requirement(name, **keys)
            except TypeError as error:
                raise SystemExit(f"{path}: [{name}]: {error}") from error
            if mistakes := mistakes_in(row, catalogue, type_words) + edition_mistakes(row):
                raise SystemExit(f"{path}: [{name}] {'; '.join(mistakes)}")
            catalogue.requirements.append(row)
    return catalogue
