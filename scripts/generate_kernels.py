"""Embeds OpenCL C files and gives their kernels C++ ids. Usage: generate_kernels.py OUTPUT_FOLDER FILE..."""

import re
import sys
from pathlib import Path

from usvm_build.cxx import literal, write_generated


def directives(source: str) -> dict[str, str]:
    return dict(re.findall(r"^// (dialect|needs|batched): (.*)$", source, re.MULTILINE))


def file_entry(name: str, source: str) -> str:
    given = directives(source)
    modern = given.get("dialect") == "modern"
    needs = " ".join(["modern_c"] * modern + given.get("needs", "").split())
    flags = ", ".join(str(flag).lower() for flag in (modern, given.get("batched") != "no"))
    return f"    {{{literal(name)}, {literal(source)}, {literal(needs)}, {flags}}},\n"


def summaries(source: str) -> str:
    """Each kernel's name and parameters, and the line of comment above it."""
    text = ""
    for comment, name, parameters in re.findall(r"^// (.*)\n.*\bkernel void (\w+)\(([^)]*)", source, re.MULTILINE):
        names = ", ".join(re.findall(r"(\w+)(?:,|$)", parameters))
        text += literal(f"{name}({names}): {comment}") + ",\n"
    return text


def main() -> None:
    output, *paths = map(Path, sys.argv[1:])
    ids = entries = described = ""
    for index, path in enumerate(paths):
        source = path.read_text(encoding="utf-8")
        entries += file_entry(path.name, source)
        described += summaries(source)
        for name in re.findall(r"^(?!//).*?\bkernel void (\w+)", source, re.MULTILINE):
            ids += f"inline constexpr KernelId {name}{{{index}, {literal(name)}}};\n"
    ids += f"inline constexpr std::string_view kSummaries[] = {{\n{described}}};\n"
    write_generated(output / "kernel_ids.hpp", f"#pragma once\n\nnamespace usvm::kernel {{\n{ids}}}\n")
    write_generated(
        output / "kernel_files.cpp",
        '#include "kernels/kernel_files.hpp"\n\n'
        f"static constexpr usvm::KernelFile kFiles[] = {{\n{entries}}};\n\n"
        "std::span<const usvm::KernelFile> usvm::all_kernel_files() { return kFiles; }\n",
    )


if __name__ == "__main__":
    main()
