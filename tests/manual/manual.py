"""Reads the manual's Markdown. ALLOCSIM names the program to hold it against."""

import os
import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ALLOCSIM", ROOT / "build/release/allocsim")).resolve()
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md")) + [ROOT / "traces/samples/README.md"]

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    lines: list[str]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    return [Block(language, textwrap.dedent(body).splitlines()) for language, body in FENCE.findall(text_of(page))]


def prose_of(page):
    return FENCE.sub("", text_of(page))


def without_comment(command):
    return re.sub(r"\s+# .*", "", command)
