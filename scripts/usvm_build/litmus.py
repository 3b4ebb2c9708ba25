"""Turns the descriptions of litmus tests into code for both sides, and a table of what their outcomes mean."""

import re
from dataclasses import dataclass
from pathlib import Path

from usvm_build.catalogue import Catalogue, read_ini
from usvm_build.cxx import identifier, literal

LOCATIONS = "abc"
MOST_LOADS = 4
MOST_VARIANTS = 32

Step = tuple[str, str]  # such as ("store", "a")


@dataclass(frozen=True)
class Order:
    store: str = "relaxed"
    load: str = "relaxed"
    macro: str = ""
    feature: str = ""


ORDERS = {
    "relaxed": Order(),
    "acq_rel": Order("release", "acquire", "HAS_ACQ_REL", "acquire_release"),
    "fences": Order(macro="HAS_ACQ_REL", feature="acquire_release"),
    "seq_cst": Order("seq_cst", "seq_cst", "HAS_SEQ_CST", "sequential_consistency"),
}
TWINS = ("relaxed", "reversed")

FENCE = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_{}, LITMUS_SCOPE);"
STATEMENTS = {
    "store": "atomic_store_explicit(AS_ATOMIC({at}), instance, memory_order_{store}, LITMUS_SCOPE);",
    "load": "seen |= (atomic_load_explicit(AS_ATOMIC({at}), memory_order_{load}, LITMUS_SCOPE) >= instance) << {bit};",
    "await": "LITMUS_WAIT({at}, {load});",
    "write": "AS_PLAIN({at}) = instance;",
    "read": "seen |= (AS_PLAIN({at}) >= instance) << {bit};",
    "pause": "LITMUS_PAUSE();",
}


@dataclass(frozen=True)
class Litmus:
    name: str
    requirements: str
    first: str
    second: str
    forbidden: str
    orders: str
    twin: str

    def steps(self, role: int) -> list[Step]:
        found = [step.strip().partition(" ") for step in (self.first, self.second)[role].split(",")]
        return [(verb, location) for verb, _, location in found]

    def loads(self) -> list[tuple[int, int]]:
        """The role and position of each step that gives a digit of the outcome."""
        steps = [(role, at, verb) for role in (0, 1) for at, (verb, _) in enumerate(self.steps(role))]
        return [(role, at) for role, at, verb in steps if verb in ("load", "read")]

    def forbidden_outcomes(self) -> list[int]:
        patterns = "|".join(self.forbidden.replace("x", ".").split())
        count = len(self.loads())
        return [outcome for outcome in range(2**count) if re.fullmatch(patterns, f"{outcome:0{count}b}"[::-1])]

    def serial_outcome(self, leader: int) -> int:
        """What is seen if one side ends before the other starts."""
        stored: set[str] = set()
        outcome = 0
        for role in (leader, 1 - leader):
            for at, (verb, location) in enumerate(self.steps(role)):
                if verb in ("store", "write"):
                    stored.add(location)
                elif verb in ("load", "read") and location in stored:
                    outcome |= 1 << self.loads().index((role, at))
        return outcome


@dataclass(frozen=True)
class Variant:
    test: Litmus
    order: str
    is_twin: bool = False

    def statements(self, role: int) -> list[str]:
        order = ORDERS[self.order]
        loads = self.test.loads()
        # Plain accesses that nothing orders would be a data race.
        atomic = {"write": "store", "read": "load"} if self.order == "relaxed" else {}
        made = []
        for at, (verb, letter) in enumerate(self.test.steps(role)):
            verb = atomic.get(verb, verb)
            bit = loads.index((role, at)) if (role, at) in loads else 0
            has_fences = self.order == "fences"
            made += [FENCE.format("release")] * (has_fences and verb == "store")
            made += [STATEMENTS[verb].format(at=letter, store=order.store, load=order.load, bit=bit)]
            made += [FENCE.format("acquire")] * (has_fences and verb in ("load", "await"))
        return made[::-1] if self.is_twin and self.test.twin == "reversed" and role == 1 else made


def check(test: Litmus, rows: Catalogue) -> None:
    steps = [" ".join(step) for role in (0, 1) for step in test.steps(role)]
    digits = len(test.loads())
    rules = {
        f"a step is pause, or store, load, await, write or read and one of {', '.join(LOCATIONS)}": all(
            re.fullmatch(f"pause |(store|load|await|write|read) [{LOCATIONS}]", step) for step in steps
        ),
        f"there must be 1 to {MOST_LOADS} loads and reads": 1 <= digits <= MOST_LOADS,
        "a forbidden outcome has a 0, 1 or x for each load and read": all(
            re.fullmatch(f"[01x]{{{digits}}}", pattern) for pattern in test.forbidden.split() or [""]
        ),
        f"the orders are {', '.join(ORDERS)}": set(test.orders.split() or [""]) <= set(ORDERS),
        f"the twin is {' or '.join(TWINS)}": test.twin in TWINS,
        "it names an unknown requirement": set(test.requirements.split()) <= {row.id for row in rows.requirements},
    }
    if mistakes := [rule for rule, is_kept in rules.items() if not is_kept]:
        raise ValueError("; ".join(mistakes))


def read(path: Path, rows: Catalogue) -> list[Litmus]:
    tests = []
    for name, keys in read_ini(path).items():
        try:
            tests.append(Litmus(name, **keys))
            check(tests[-1], rows)
        except (TypeError, ValueError) as error:
            raise SystemExit(f"{path}: [{name}]: {error}") from error
    if len(variants(tests)) > MOST_VARIANTS:
        raise SystemExit(f"{path}: there are more than {MOST_VARIANTS} orders and twins in all")
    return tests


def variants(tests: list[Litmus]) -> list[Variant]:
    """Each test in each of its orders, and then its twin."""
    made = []
    for test in tests:
        made += [Variant(test, order) for order in test.orders.split()] + [Variant(test, "relaxed", is_twin=True)]
    return made


def cases(tests: list[Litmus]) -> str:
    text = "\n"
    for index, variant in enumerate(variants(tests)):
        both = "".join(
            "\n        ".join([f"      case {2 * index + role}:", *variant.statements(role), "break;\n"])
            for role in (0, 1)
        )
        macro = ORDERS[variant.order].macro
        text += f"#ifdef {macro}\n{both}#endif\n" if macro else both
    return text


def table(tests: list[Litmus]) -> str:
    def row(variant: Variant) -> str:
        test = variant.test
        requirements = ", ".join(f"req::{identifier(name)}" for name in test.requirements.split())
        forbidden = sum(1 << outcome for outcome in test.forbidden_outcomes())
        # A side that awaits makes the two take turns, so no outcome proves anything.
        awaits = "await" in f"{test.first} {test.second}"
        unproving = 0xFFFF if awaits else 1 << test.serial_outcome(0) | 1 << test.serial_outcome(1)
        order = test.twin if variant.is_twin else variant.order
        texts = ", ".join(map(literal, (test.name, order, ORDERS[variant.order].feature)))
        is_twin = str(variant.is_twin).lower()
        return f"    {{{texts}, {is_twin}, {forbidden:#x}, {0xFFFF & ~unproving:#x}, {{{requirements}}}}},\n"

    return f"const LitmusVariant kLitmusVariants[] = {{\n{''.join(map(row, variants(tests)))}}};\n"
