"""Builds the services."""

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
    hooks = [run([ringtrace, "cflags", *more]).output.split() for more in ([], ["--libs"])]
    programs = {}
    for name, (flags, libraries) in {"hooked": hooks, "plain": [[], []]}.items():
        compiler = ["gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", *flags]
        run([*compiler, SOURCES / "soaked.c", "-o", directory / name, *libraries])
        programs[name] = Program([directory / name], "handle")

    assembly = directory / "Soaked.dll"
    run([CHECKOUT / "deploy/compile-csharp", "8", assembly, SOURCES / "dotnet/Soaked.cs"])
    for version in ("8", "10"):
        root = run([CHECKOUT / "deploy/find-dotnet", version]).output.strip()
        host = [f"{root}/dotnet", "exec", "--roll-forward", "Major"]
        programs[f".NET {version}"] = Program([*host, assembly], "Soaked.Handle", is_dotnet=True)
    return programs
