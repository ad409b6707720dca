"""Seeds from the C++ compilers: small ELF files."""

from collections.abc import Iterator
from pathlib import Path

from tools import PROGRAMS, output

HOOKED = "g++ -O2 -g -shared -fPIC -finstrument-functions"
BUILDS = [
    (b"p", "g++ -O2 -shared -fPIC"),
    (b"p", "g++ -Os -static -no-pie -fno-pic -fcf-protection -Wl,-e,0"),
    (b"p", "g++ -O0 -shared -fPIC -fcf-protection=none"),
    (b"p", "clang++-19 -O2 -shared -fPIC -s -Wl,-z,pack-relative-relocs"),
    (b"ps", HOOKED),
    (b"s", "clang++-19 -O0 -gdwarf-4 -shared -fPIC -finstrument-functions"),
]
SMALL = "-nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16"


def build(work: Path, compiler: str) -> Path:
    output(
        *compiler.split(),
        *SMALL.split(),
        "-Wl,--unresolved-symbols=ignore-all",
        f"-ffile-prefix-map={PROGRAMS}=/src",
        f"-fdebug-prefix-map={Path.cwd()}=/build",
        "-frandom-seed=1",
        PROGRAMS / "fuzz_seed.cpp",
        f"-o{work}/elf",
    )
    return work / "elf"


def plan(work: Path) -> Iterator[bytes]:
    for letters, compiler in BUILDS:
        file = build(work, compiler).read_bytes()
        yield from (bytes([letter]) + file for letter in letters)
