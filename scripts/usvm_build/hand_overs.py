"""Turns the descriptions of hand-overs into C++ tests."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from usvm_build.catalogue import Catalogue, Requirement, capability_names, mistakes_in, read_ini
from usvm_build.cxx import identifier, literal

QUEUE_ORDERS = "queue event marker listed-marker listed-barrier barrier unordered-event unordered-marker"
HOST_WAITS = "finish wait marker-wait blocking-read blocking-copy poll"
WORDS = {
    "AccessPath": "host map copy kernel fill transfer",  # the harness declares this one
    "Name": "pointer inner-pointer buffer second-buffer sub-buffer interior-buffer image image-2d image-on-pointer",
    "Order": f"{QUEUE_ORDERS} user-event callback {HOST_WAITS}",  # the C++ counts on the waits coming last
    "Size": "small large",
}


@dataclass(frozen=True)
class HandOver:
    purpose: str
    write: str
    read: str
    order: str = "finish"
    before: str = ""
    beside: str = ""
    while_writing: str = ""
    while_reading: str = ""
    types: str = ""
    risky: str = ""
    devices: str = "one"
    sizes: str = "small"
    rounds: str = "2"
    yes: str = ""
    no: str = ""


def enumerator(word: str) -> str:
    return "".join(part.capitalize() for part in word.split("-"))


def vocabulary() -> str:
    text = "#pragma once\n\n#include <cstdint>\n#include <string_view>\n\nnamespace usvm::scenario {\n"
    for kind in ("Name", "Order", "Size"):
        words = WORDS[kind].split()
        text += (
            f"enum class {kind} : std::uint8_t {{ {', '.join(map(enumerator, words))} }};\n"
            f"inline std::string_view name_of({kind} word) {{\n"
            f"  constexpr std::string_view kNames[] = {{{', '.join(map(literal, words))}}};\n"
            "  return kNames[static_cast<int>(word)];\n}\n"
        )
    return text + "}\n"


def constant(kind: str, word: str) -> str:
    if word not in WORDS[kind].split():
        raise ValueError(f"'{word}' is not one of: {WORDS[kind]}")
    return f"{kind}::{enumerator(word)}"


def constants(kind: str, words: str) -> str:
    return "{" + ", ".join(constant(kind, word) for word in words.split() or [""]) + "}"


def endpoints(text: str) -> str:
    """From "kernel copy via buffer image, host via pointer"."""
    made = []
    for clause in text.split(","):
        paths, _, names = clause.partition(" via ")
        if not names:
            raise ValueError(f"'{clause}' should read like 'kernel copy via buffer'")
        if "host" in paths.split() and names != "pointer":
            raise ValueError("the host reaches a memory object by map or transfer")
        made += [f"{{{constant('Name', name)}, {constants('AccessPath', paths)}}}" for name in names.split()]
    return "{" + ", ".join(made) + "}"


def held_map(each: HandOver) -> str:
    match = re.fullmatch(r"(.+) mapped for (reading|writing)", each.while_writing or each.while_reading)
    if match is None:
        raise ValueError("a held map should read like 'buffer image mapped for reading'")
    flags = "CL_MAP_READ" if match[2] == "reading" else "CL_MAP_WRITE"
    spans = ", ".join(str(bool(key)).lower() for key in (each.while_writing, each.while_reading))
    return f"HeldMap{{{constants('Name', match[1])}, {{{flags}, {spans}}}}}"


def check(each: HandOver, row: Requirement, rows: Catalogue) -> None:
    orders = set(each.order.split())
    writers, readers = set(re.split(r"[ ,]+", each.write)), set(re.split(r"[ ,]+", each.read))
    rules = {
        "an open or undefined row needs words for `yes` and `no`": row.binding or (each.yes and each.no),
        "a binding row cannot be risky": not (row.binding and each.risky),
        "a fill cannot read": "fill" not in readers,
        "only one map can be held": len({each.while_writing, each.while_reading} - {""}) <= 1,
        "a held map or a second writer takes the order finish": orders == {"finish"}
        or not (each.while_writing or each.while_reading or each.beside),
        "the host's writes take the order queue, user-event or finish": "host" not in writers
        or orders <= {"queue", "user-event", "finish"},
        "the host reads in a callback or after waiting": "host" not in readers
        or orders <= {"callback", *HOST_WAITS.split()},
        "only the host writes before a user event": "user-event" not in orders or each.write == "host via pointer",
        "only the host reads in a callback": "callback" not in orders or each.read == "host via pointer",
        "devices must be one or two": each.devices in ("one", "two"),
        "two devices share no queue": each.devices == "one" or orders <= {"event", "marker", *HOST_WAITS.split()},
        "risky takes one word of a requirement's needs": re.fullmatch(r"(!?\w+)?", each.risky),
        "rounds must be a positive number": re.fullmatch(r"[1-9]\d{0,5}", each.rounds),
    }
    conditions = replace(row, needs=f"{each.types} {each.risky}", per="type")
    mistakes = [rule for rule, is_kept in rules.items() if not is_kept]
    mistakes += mistakes_in(conditions, rows, capability_names() | set(rows.type_features))
    if mistakes:
        raise ValueError("; ".join(mistakes))


def initializer(each: HandOver, row: Requirement) -> str:
    fields = {
        "id": f"req::{identifier(row.id)}",
        "writers": endpoints(each.write),
        "orders": constants("Order", each.order),
        "readers": endpoints(each.read),
        "sizes": constants("Size", each.sizes),
        "rounds": each.rounds,
        "on_two_devices": "true" * (each.devices == "two"),
        "before": each.before and constant("AccessPath", each.before),
        "beside": each.beside and constant("Name", each.beside),
        "held": (each.while_writing or each.while_reading) and held_map(each),
        "yes": literal(each.yes),
        "no": literal(each.no),
    }
    return "{" + ", ".join(f".{name} = {value}" for name, value in fields.items() if value) + "}"


def declarations(name: str, each: HandOver, row: Requirement) -> str:
    def test(test_name: str, needs: str, is_probe: bool) -> str:
        condition = f"req::{identifier(row.id)} & Condition({literal(f'{each.types} {needs}'.strip())})"
        scope = f"each_type({condition})" + ".in(Stage::Undefined)" * is_probe
        body = f"run_scenario({initializer(each, row)});"
        return f"USVM_TEST({test_name}, {literal(each.purpose)}, {scope}) {{\n  {body}\n}}\n"

    if not each.risky:
        return test(name, "", row.standing == "undefined")
    safe = each.risky[1:] if each.risky.startswith("!") else f"!{each.risky}"
    return test(name, safe, row.standing == "undefined") + test(f"{name}_risky", each.risky, True)


def tests(path: Path, rows: Catalogue) -> str:
    by_id = {row.id: row for row in rows.requirements}
    text = ""
    for section, keys in read_ini(path).items():
        ids, _, suffix = section.partition(":")
        try:
            each = HandOver(**keys)
            for row_id in ids.split():
                if row_id not in by_id:
                    raise ValueError(f"there is no requirement {row_id}")
                check(each, by_id[row_id], rows)
                text += declarations(identifier(" ".join([row_id, *suffix.split()])), each, by_id[row_id])
        except (TypeError, ValueError) as error:
            raise SystemExit(f"{path}: [{section}]: {error}") from error
    return text
