#!/usr/bin/python3
"""Checks what the manual refers to: its links, and the commands and options in its text."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)\n.*?^```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
# Other programs' options that the text names.
FOREIGN = {"--cap-add", "--flame-graph", "--chrome", "--no-libcall", "--no-event"}
TESTED_LANGUAGES = {"sh", "console", "make", "cmake", "meson", "sql", "text"}


def help_of(*command: str) -> str:
    return subprocess.check_output([*command, "--help"], text=True)


def read_options() -> dict[str, set[str]]:
    """For each command, its options. Those of `ringtrace` itself are under its name."""
    listing = help_of("ringtrace").split("Commands:")[1].split("\n\n")[0]
    helps = {name: help_of("ringtrace", name) for name in re.findall(r"^  (\w+)", listing, re.M)}
    helps |= {name: help_of(name) for name in ("ringtrace", "ringtraced")}
    return {name: {"--help", *OPTION.findall(text)} for name, text in helps.items()}


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_faults(page: Path, text: str) -> Iterator[str]:
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link to {path}#{anchor} leads nowhere"


def option_faults(text: str, options: dict[str, set[str]]) -> Iterator[str]:
    known = set().union(*options.values())
    for span in re.findall(r"`([^`]+)`", text):
        words = span.removeprefix("ringtrace ").split()
        if span.startswith("ringtrace ") and words[0].isalpha() and words[0] not in options:
            yield f"`{span}` is no command"
        if not span.startswith(("tests/", "uftrace")):
            for option in set(OPTION.findall(span)) - options.get(words[0], known) - FOREIGN:
                yield f"`{span}`: there is no {option}"


def block_faults(page: Path) -> Iterator[str]:
    languages = set(BLOCK.findall(page.read_text()))
    for language in languages - TESTED_LANGUAGES:
        yield f"no test runs a block that is marked '{language}'"
    if languages & {"sh", "console"} and not (ROOT / f"tests/docs/pages/{page.stem}.sh").exists():
        yield "it has commands, and no stage in tests/docs/pages"


def main() -> int:
    options = read_options()
    faults = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = BLOCK.sub("", page.read_text())
        found = [*link_faults(page, text), *option_faults(text, options), *block_faults(page)]
        faults += [f"{page.relative_to(ROOT)}: {fault}" for fault in found]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
