"""Writing C++ from Python."""

import json
import re
from pathlib import Path


def literal(text: str) -> str:
    """A C++ string literal."""
    return json.dumps(text, ensure_ascii=False)


def identifier(name: str) -> str:
    """The C++ spelling of an id: fill.zero-size becomes fill_zero_size."""
    return re.sub(r"\W", "_", name)


def write_generated(path: Path, body: str) -> None:
    """Writes a generated file, leaving it untouched if it is current so that nothing is rebuilt for it."""
    text = "// Generated at build time. Do not edit.\n" + body
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
