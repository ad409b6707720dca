"""Builds ringtrace and the programs. Ninja keeps what has not changed."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from places import BUILD, CHECKOUT, PROGRAMS, RINGTRACE
from process import run
from workloads import (
    DUKTAPE,
    EMPTY,
    GATED,
    GATED_WIDE,
    IDLE,
    ORDERS,
    PACED,
    PLANTED_SERVICE,
    SHAPES,
    SWITCHER,
    TICKER,
    WORKLOADS,
    Program,
)

RULES = """\
rule compile
  command = $compiler -O2 -g -I/usr/share/duktape $flags -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = $compiler $in $flags -o $out
"""
PRELOADED = ("floor_hooks", "count_hooks")


@dataclass(frozen=True)
class Flavor:
    """A way to put hooks into a program."""

    name: str
    c_compiler: str
    cpp_compiler: str
    flags: str
    linked_in: tuple[str, ...] = ()

    def binary(self, program: Program) -> Path:
        return PROGRAMS / f"{program.name}-{self.name}"


HOOKS = Flavor("hooks", "gcc", "g++", "-finstrument-functions")
PENTER = Flavor("penter", "gcc", "g++", "$cflags")
NO_HOOKS = Flavor("plain", "gcc", "g++", "-DNO_HOOKS")
# With a prologue, as uftrace patches no function that is only a return.
UNOPTIMIZED = Flavor("unoptimized", "gcc", "g++", "-O0")
XRAY = Flavor(
    "xray",
    "clang-19",
    "clang++-19",
    "-fxray-instrument -fxray-instruction-threshold=1",
    ("tests/bench/programs/xray_record.cpp",),
)
XRAY_COUNTING = replace(XRAY, name="xray-count", linked_in=("tests/bench/programs/xray_count.cpp",))


class Plan:
    """The text of a Ninja file, with each output once."""

    def __init__(self) -> None:
        self.steps: dict[str, str] = {}

    def add(self, output: str, rule: str, inputs: list[str], compiler: str, flags: str) -> str:
        self.steps[output] = (
            f"build {output}: {rule} {' '.join(inputs)}\n"
            f"  compiler = {compiler}\n  flags = {flags}\n"
        )
        return output

    def compile(self, source: str, flavor: Flavor, flags: str) -> str:
        compiler = flavor.cpp_compiler if source.endswith(".cpp") else flavor.c_compiler
        # Relative, so that the checkout's own path may hold any character.
        path = os.path.join(os.path.relpath(CHECKOUT, PROGRAMS), source)
        # The two XRay flavors differ only in what is linked in, so they share their objects.
        kind = flavor.name.partition("-")[0]
        return self.add(f"{Path(source).stem}-{kind}.o", "compile", [path], compiler, flags)

    def add_program(self, program: Program, flavor: Flavor) -> None:
        unhooked = ("tests/bench/programs/stopwatch.c", *program.unhooked, *flavor.linked_in)
        objects = [self.compile(source, flavor, flavor.flags) for source in program.hooked]
        objects += [self.compile(source, flavor, "") for source in unhooked]
        flags = f"{flavor.flags} -Wl,--wrap=main,--as-needed {program.link_flags}"
        self.add(flavor.binary(program).name, "link", objects, flavor.cpp_compiler, flags)

    def add_library(self, name: str) -> None:
        code = self.compile(f"tests/bench/programs/{name}.c", HOOKS, "-fPIC")
        self.add(f"{name}.so", "link", [code], HOOKS.c_compiler, "-shared")


def build_all() -> None:
    run([CHECKOUT / "deploy/build", BUILD.name])
    plan = Plan()
    for name in PRELOADED:
        plan.add_library(name)
    plan.add_program(IDLE, HOOKS)
    plan.add_program(PACED, HOOKS)
    plan.add_program(SHAPES, HOOKS)
    plan.add_program(SWITCHER, HOOKS)
    plan.add_program(PLANTED_SERVICE, HOOKS)
    plan.add_program(TICKER, HOOKS)
    for workload in WORKLOADS:
        for flavor in (HOOKS, PENTER, XRAY, XRAY_COUNTING):
            plan.add_program(workload.program, flavor)
    for flavor in (HOOKS, PENTER):
        plan.add_program(ORDERS.program, flavor)
    for flavor in (HOOKS, NO_HOOKS):
        plan.add_program(GATED, flavor)
        plan.add_program(GATED_WIDE, flavor)
    plan.add_program(DUKTAPE.program, NO_HOOKS)
    plan.add_program(EMPTY.program, UNOPTIMIZED)
    cflags = run([RINGTRACE, "cflags"]).output.replace("$", "$$")
    PROGRAMS.mkdir(exist_ok=True)
    (PROGRAMS / "build.ninja").write_text(f"cflags = {cflags}" + RULES + "".join(plan.steps.values()))
    run(["ninja", "-C", PROGRAMS])
