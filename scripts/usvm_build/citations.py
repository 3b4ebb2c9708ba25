"""Finds out which requirements each test cites, directly or through the helpers it calls."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

COMMENT_OR_STRING = re.compile(r'//[^\n]*|"(?:[^"\\\n]|\\.)*"')
# Formatted code starts each top-level definition in the first column and indents its body.
DEFINITION_START = re.compile(r"^(?=[A-Za-z\[])", re.MULTILINE)
DEFINED_NAME = re.compile(r"USVM_TEST\(\s*(\w+)|(?:struct|class) (\w+)|(\w+)(?:\[\w*\])?\s*[(={]")


def requirements_by_test(paths: Iterable[Path]) -> dict[str, set[str]]:
    """Maps each test's name to the C++ names of its requirements."""
    cited: dict[str, set[str]] = defaultdict(set)
    mentioned: dict[str, set[str]] = defaultdict(set)
    tests: list[str] = []
    for path in paths:
        code = COMMENT_OR_STRING.sub("", path.read_text(encoding="utf-8"))
        for definition in DEFINITION_START.split(code):
            match = DEFINED_NAME.search(definition)
            if match is None or definition.startswith(("namespace", "template", "using")):
                continue
            if match[1]:
                tests.append(match[1])
            name = f"test {match[1]}" if match[1] else match[2] or match[3]
            cited[name] |= set(re.findall(r"\breq::(\w+)", definition))
            mentioned[name] |= set(re.findall(r"(?<![\w.:])\w+", definition))

    def reachable_from(test: str) -> set[str]:
        seen, pending = set(), [f"test {test}"]
        while pending:
            name = pending.pop()
            if name in mentioned and name not in seen:
                seen.add(name)
                pending += mentioned[name]
        return {requirement for name in seen for requirement in cited[name]}

    return {test: reachable_from(test) for test in tests}
