"""The gated program for .NET."""

from functools import cache

from places import CHECKOUT, PROGRAMS
from process import Command, run

VERSION = 10
# The runtime takes no class with 65,536.
METHODS_IN_A_CLASS = 1000


def many_methods(count: int) -> str:
    lines = ["static class Many {"]
    for first in range(0, count, METHODS_IN_A_CLASS):
        numbers = range(first, min(first + METHODS_IN_A_CLASS, count))
        methods = (f"public static void Empty{number}() {{}}" for number in numbers)
        lines += [f"public static class From{first} {{", *methods, "}"]
    return "\n".join([*lines, "}"])


@cache
def gated(methods: int) -> Command:
    assembly = PROGRAMS / f"Gated-{methods}.dll"
    many = assembly.with_suffix(".cs")
    many.write_text(many_methods(methods))
    sources = (CHECKOUT / "tests/bench/programs/Gated.cs", many)
    compiled = run([CHECKOUT / "deploy/compile-csharp", str(VERSION), assembly, *sources])
    return [compiled.output.strip(), assembly]
