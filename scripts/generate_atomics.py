"""Expands the atomic operations into kernels and host models. Usage: generate_atomics.py OUTPUT_FOLDER TABLE"""

import sys
from dataclasses import dataclass
from pathlib import Path

from usvm_build.catalogue import read_ini
from usvm_build.cxx import literal, write_generated

# In order of preference. "group" is the modern functions at work-group scope, which is all that the legacy ones have.
FAMILIES = ("modern", "legacy", "group")


@dataclass(frozen=True)
class Operation:
    name: str
    legacy: str
    result: str
    modern: str = ""
    signed: str = ""
    extended: str = ""
    ordered: str = ""


@dataclass(frozen=True)
class Variant:
    """One kernel: the operations of one width that come with one extension, in one family of functions."""

    family: str
    bits: int
    extended: bool

    @property
    def modern(self) -> bool:
        return self.family != "legacy"

    @property
    def spans_groups(self) -> bool:
        return self.family == "modern"

    @property
    def name(self) -> str:
        return f"atomics_{self.family}_{self.bits}{'_extended' * self.extended}"

    @property
    def extensions(self) -> list[str]:
        if self.bits == 32:
            return []
        return ["base", "extended"] if self.modern else ["extended" if self.extended else "base"]

    @property
    def needs(self) -> str:
        features = {"base": "int64_atomics", "extended": "int64_extended_atomics"}
        language = ["modern_c", "device_scope" if self.spans_groups else "!device_scope"] * self.modern
        return " ".join(language + [features[name] for name in self.extensions])

    def takes(self, operation: Operation) -> bool:
        in_dialect = bool(operation.modern) or not self.modern
        return in_dialect and (self.bits == 32 or bool(operation.extended) == self.extended)


def statement(variant: Variant, operation: Operation, index: int) -> str:
    scalar = ("" if operation.signed else "u") + ("int" if variant.bits == 32 else "long")
    cell = f"volatile global {'atomic_' * variant.modern}{scalar}*"
    order = f"memory_order_relaxed, memory_scope_{'device' if variant.spans_groups else 'work_group'}"
    if not variant.modern:
        call = f"*slot = {'atomic' if variant.bits == 32 else 'atom'}_{operation.legacy};"
    elif "compare" in operation.modern:
        orders = f"memory_order_relaxed, {order}"
        call = f"{scalar} old = operand & 3; {operation.modern}(cell, &old, operand >> 2 & 3, {orders}); *slot = old;"
    else:
        call = f"*slot = {operation.modern}(cell, operand, {order});"
    return (
        f"  {{\n    {cell} cell = ({cell})(cells + {index});\n"
        f"    global {scalar}* slot = (global {scalar}*)(slots + {index} * get_global_size(0) + get_global_id(0));\n"
        f"    const {scalar} operand = *slot;\n    (void)operand;\n    {call}\n  }}\n"
    )


def kernel(variant: Variant, operations: list[Operation]) -> str:
    # Where both dialects work, a default run uses the modern one.
    needs = variant.needs if variant.modern else f"{variant.needs} !device_scope".strip()
    word = "uint" if variant.bits == 32 else "ulong"
    return (
        "// dialect: modern\n" * variant.modern
        + f"// needs: {needs}\n"
        + "// batched: no\n" * (variant.family == "group")
        + "".join(f"#pragma OPENCL EXTENSION cl_khr_int64_{name}_atomics : enable\n" for name in variant.extensions)
        + "// Each work-item applies each operation to its cell, and swaps its operand for the value it found.\n"
        + "__attribute__((vec_type_hint(uint4)))\n"
        + f"kernel void {variant.name}(global {word}* cells, global {word}* slots) {{\n"
        + f"  cells += get_group_id(0) * {len(operations)};\n" * (not variant.spans_groups)
        + "".join(statement(variant, operation, index) for index, operation in enumerate(operations))
        + "}\n"
    )


def table_row(variant: Variant, operations: list[Operation]) -> str:
    def model(operation: Operation) -> str:
        scalar = f"std::{'' if operation.signed else 'u'}int{variant.bits}_t"
        return (
            f"        {{{literal(operation.name)}, {str(bool(operation.ordered)).lower()}, "
            "[](std::uint64_t before, std::uint64_t given) -> std::uint64_t { "
            f"[[maybe_unused]] const {scalar} old = before, operand = given; "
            f"return static_cast<std::uint{variant.bits}_t>({operation.result}); }}}},\n"
        )

    group = f"{variant.bits}{'_extended' * variant.extended}"
    head = f"{literal(variant.name)}, {literal(group)}, kernel::{variant.name}, {literal(variant.needs)}"
    head += f", {variant.bits // 8}, {str(variant.spans_groups).lower()}"
    return f"    {{{head}, {{\n{''.join(map(model, operations))}    }}}},\n"


def main() -> None:
    output, table = map(Path, sys.argv[1:])
    operations = [Operation(name, **keys) for name, keys in read_ini(table).items()]
    rows = ""
    for family in FAMILIES:
        for bits, extended in ((32, False), (64, False), (64, True)):
            variant = Variant(family, bits, extended)
            taken = [operation for operation in operations if variant.takes(operation)]
            write_generated(output / f"{variant.name}.cl", kernel(variant, taken))
            rows += table_row(variant, taken)
    write_generated(output / "atomic_table.inc", rows)


if __name__ == "__main__":
    main()
