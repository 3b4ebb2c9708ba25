"""Writes the functions through which all calls pass. Usage: generate_door.py OUTPUT_FOLDER functions.ini cl_icd.h"""

import re
import sys
from pathlib import Path

from usvm_build.catalogue import read_ini
from usvm_build.cxx import literal, write_generated

PARAMETER = re.compile(r"(?P<type>(?:const )?\w+\**)(?::(?P<set>\w+))?(?: (?P<word>\w+)(?:\[(?P<length>\w+)\])?)?")
ROLES = ("in", "bytes", "list", "out", "memory", "freed")


def parsed(text: str) -> re.Match[str]:
    if match := PARAMETER.fullmatch(text):
        return match
    raise SystemExit(f"functions.ini: cannot read the parameter '{text}'")


def described(one: re.Match[str], words: list[str | None]) -> str:
    """A `Parameter` of signature.hpp."""
    role, length = one["word"] if one["word"] in ROLES else "value", one["length"] or "1"
    element = one["type"]
    if role in ("in", "bytes", "list", "out"):
        element = re.sub(r"^const (?=\w+\*$)|\*$", "", element)
    if element == "void" and one["type"] != "void":
        element = one["set"] if role == "in" else "cl_uchar"
    count = f"-1, {length}" if length.isdigit() else f"{words.index(length)}, 0"
    names = ", ".join(map(literal, (one["type"], element, one["set"] or element)))
    return f"{{{names}, Role::{role.title()}, {count}, {0 if element == 'void' else f'sizeof({element})'}}}"


def function(group: str, name: str, text: str) -> tuple[str, str, str]:
    """Its declaration, its definition and its `Signature`."""
    result_text, _, rest = text.removesuffix(")").partition("(")
    result, parameters = parsed(result_text), [parsed(each) for each in rest.split(", ") if each]
    arguments = [f"a{index}" for index in range(len(parameters))]
    declared = [f"{one['type']} {argument}" for one, argument in zip(parameters, arguments, strict=True)]
    if group == "note":
        given = "0" if result["type"] == "void" else "result"
        head = f"void {name}({', '.join([f'{result[1]} result'] * (given != '0') + declared)})"
        body = f"record_note({', '.join([f'Function::{name}', given, *arguments])});"
    else:
        head = f"{result['type']} CL_API_CALL {name}({', '.join(declared)})"
        below = f"table().{name}" if group == "core" else f"extension<decltype({name})>(Function::{name})"
        body = f"return usvm::pass({', '.join([f'usvm::Function::{name}', f'usvm::{below}', *arguments])});"
    words = [one["word"] for one in parameters]
    signature = ", ".join(
        [
            literal(name if group == "note" else name.partition("_")[0]),
            f"Group::{group.title()}",
            described(result, words),
        ]
    )
    signature = f"{{{signature}, {{{', '.join(described(one, words) for one in parameters)}}}}},\n"
    if group == "core":
        return "", f'extern "C" {head} {{ {body} }}\n', signature
    return f"namespace {group} {{ {head}; }}\n", f"namespace usvm::{group} {{ {head} {{ {body} }} }}\n", signature


def main() -> None:
    output, listing, header = map(Path, sys.argv[1:])
    sections = read_ini(listing, keep_case=True)
    shorthands = sections["shorthands"]
    functions = {
        name: function(group, name, "".join(shorthands.get(word, word) for word in re.split(r"\b", text)))
        for group in ("core", "ext", "note")
        for name, text in sections[group].items()
    }
    declarations, definitions, signatures = ("".join(column) for column in zip(*functions.values(), strict=True))
    ids = f"enum class Function : std::uint8_t {{ {', '.join(functions)} }};\n"
    write_generated(output / "functions.hpp", f"#pragma once\nnamespace usvm {{\n{ids}{declarations}}}\n")
    constants = "".join(
        f"{{{literal(group)}, static_cast<std::uint64_t>({name}), {literal(name)}}},\n"
        for group, names in sections["constants"].items()
        for name in names.split()
    )
    write_generated(output / "signatures.inc", signatures)
    write_generated(output / "constants.inc", constants)
    write_generated(output / "door.inc", definitions)
    # Layers may call any function of the loader, so its table gets them all.
    table = header.read_text(encoding="utf-8").partition("struct _cl_icd_dispatch {")[2]
    entries = dict.fromkeys(re.findall(r"[ *](cl[A-Z][A-Za-z0-9]*);", table))
    write_generated(output / "loader_entries.inc", "".join(f'load(table.{name}, "{name}");\n' for name in entries))


if __name__ == "__main__":
    main()
