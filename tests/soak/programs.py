"""Builds the services."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from places import CHECKOUT
from process import Command, run

SOURCES = CHECKOUT / "tests/programs"


@dataclass(frozen=True)
class Program:
    command: Command
    handler: str  # The function that handles a request.
    is_dotnet: bool = False


def build_programs(ringtrace: Path, directory: Path) -> dict[str, Program]:
    hooks = shlex.split(run([ringtrace, "cflags"]).output)
    flags: dict[str, list[str]] = {"hooked": hooks, "plain": []}
    programs = {}
    for name in flags:
        compiler = ["gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", *flags[name]]
        libraries = shlex.split(run([ringtrace, "cflags", "--libs"]).output) if flags[name] else []
        run([*compiler, SOURCES / "soaked.c", "-o", directory / name, *libraries])
        programs[name] = Program([directory / name], "handle")

    assembly = directory / "Soaked.dll"
    run([CHECKOUT / "deploy/compile-csharp", "8", assembly, SOURCES / "dotnet/Soaked.cs"])
    for version in ("8", "10"):
        root = run([CHECKOUT / "deploy/find-dotnet", version]).output.strip()
        host = [f"{root}/dotnet", "exec", "--roll-forward", "Major"]
        programs[f".NET {version}"] = Program([*host, assembly], "Soaked.Handle", is_dotnet=True)
    return programs
