"""Holds the manual's links against the tree, and its commands and options against the program's help."""

import functools
import re
import subprocess
import unittest
from collections import Counter

from manual import PAGES, PROGRAM, README, ROOT, blocks_of, prose_of, text_of, without_comment

MANUAL = [README, *PAGES]
NOTES = [page for page in (ROOT / "tests").rglob("README.md") if "node_modules" not in page.parts]
OPTION = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z])(?![\w-])")


def links_of(page):
    """Each relative link's file, and its anchor or nothing."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """As GitHub makes them."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def help_section(title, command=""):
    text = subprocess.check_output([PROGRAM, *command.split(), "--help"], encoding="utf-8")
    # Newer releases of CLI11 write the titles in capitals.
    return re.search(rf"^{title}:(.*?)(?:^\S|\Z)", text, re.MULTILINE | re.DOTALL | re.IGNORECASE)[1]


@functools.cache
def options_of(command):
    """Each is the set of its names, such as -o and --output."""
    if not command:
        return {frozenset([option]) for option in OPTION.findall(help_section("Usage"))}
    names = re.findall(r"^ {1,10}(-\w, *--[\w-]+|--?[\w-]+)", help_section("Options", command), re.MULTILINE)
    return {frozenset(OPTION.findall(option)) for option in names}


@functools.cache
def commands():
    """The empty one is the program itself."""
    return ["", *re.findall(r"^  (\w[\w-]*)", help_section("Commands"), re.MULTILINE)]


def code_in(page):
    yield from re.findall(r"`([^`]+)`", prose_of(page))
    for block in blocks_of(page):
        for line in block.lines:
            if block.language == "sh" or line.startswith("$ "):
                yield from re.split(r" \| | && ", without_comment(line.removeprefix("$ ")))


def options_shown(page):
    """Each with its command, or with None if it stands alone. Those given to other programs are left out."""
    for code in code_in(page):
        words = code.split(" -- ")[0].split()
        is_ours = bool(words) and words[0].rpartition("/")[2] == "allocsim"
        first = "".join(words[is_ours:][:1])
        if first in commands() or first.startswith("-"):
            command = first if not first.startswith("-") else "" if is_ours else None
            # What is in quotes or in a substitution is not ours.
            for option in OPTION.findall(re.sub(r'".*?"', "", " ".join(words))):
                yield command, option


def options_of_scripts():
    """Those in their usage lines and argument parsers."""
    lines = [line for path in (ROOT / "scripts").iterdir() if path.is_file() for line in text_of(path).splitlines()]
    return set(OPTION.findall(" ".join(line for line in lines if re.search("[Uu]sage|add_argument|^#  ", line))))


class ReferencesTest(unittest.TestCase):
    def test_links_resolve(self):
        links = [(page, path, anchor) for page in MANUAL + NOTES for path, anchor in links_of(page)]
        self.assertGreater(len(links), 100)
        broken = [
            f"{page.relative_to(ROOT)}: {path}#{anchor}"
            for page, path, anchor in links
            if not path.exists() or (anchor and anchor not in anchors_of(path))
        ]
        self.assertFalse(broken)

    def test_included_headers_exist(self):
        headers = [header for page in MANUAL for header in re.findall(r'#include "(.*\.hpp)"', text_of(page))]
        self.assertTrue(headers)
        self.assertFalse([header for header in headers if not (ROOT / header).exists()])

    def test_readme_lists_every_page(self):
        rows = "\n".join(line for line in prose_of(README).splitlines() if line.startswith("|"))
        self.assertFalse([page.name for page in PAGES if f"]({page.relative_to(ROOT)})" not in rows])

    def test_commands_page_lists_every_command(self):
        page = prose_of(ROOT / "docs/reference/commands.md")
        listed = set(re.findall(r"^\| `([a-z][a-z-]*)[ `]", page, re.MULTILINE))
        self.assertEqual(listed, set(commands()) - {""})

    def test_options_in_the_manual_exist(self):
        known = {command: set().union(*options_of(command)) for command in commands()}
        known[None] = options_of_scripts().union(*known.values())
        unknown = [
            f"{page.relative_to(ROOT)}: {command or ''} {option}"
            for page in MANUAL
            for command, option in options_shown(page)
            if option not in known[command]
        ]
        self.assertFalse(unknown)

    def test_options_in_the_help_are_in_the_manual(self):
        shown = {option for page in MANUAL for _, option in options_shown(page)}
        in_help = set().union(*map(options_of, commands()))
        self.assertGreater(len(in_help), 40)
        self.assertFalse([names for names in in_help if not names & shown])


if __name__ == "__main__":
    unittest.main()
