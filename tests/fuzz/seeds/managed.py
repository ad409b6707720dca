"""Seeds from the C# compiler: method bodies, signatures, PDBs, assemblies and bundles."""

import functools
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from tools import CHECKOUT, PROGRAMS, output, sized

# What tests/fuzz/il_metadata.c takes for a state machine that awaits a call, and returns.
ASYNC_CODE = bytes.fromhex(
    "02 7b01000004 26 2806000006 0a 1200 2805000006 2800000006"
    "02 7c00000004 280100000a 02 7c00000004 280200000a 2a"
)
TAIL_CALLS = [bytes.fromhex(code) for code in ("02 2c07 fe14 2801000006 2a", "02 2801000006 2a")]
BUNDLE_MARKER = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")


@functools.cache
def dotnet_root() -> Path:
    found = os.environ.get("RT_DOTNET_ROOT_10") or output(CHECKOUT / "deploy/find-dotnet", "10")
    return Path(os.fsdecode(found).strip())


@functools.cache
def assembly(work: Path) -> Path:
    """One program serves twice, as to start the compiler costs more than all else here."""
    root, path = dotnet_root(), work / "Seed.dll"
    references = sorted(root.glob("packs/Microsoft.NETCore.App.Ref/10.*/ref/*/System.*.dll"))
    sources = ["DumpBodies.cs", "lines/Varied.cs", "lines/Partial.cs"]
    output(
        root / "dotnet",
        min(root.glob("sdk/10.*/Roslyn/bincore/csc.dll")),
        *"-nologo -noconfig -deterministic -optimize -unsafe -debug:embedded".split(),
        "-main:DumpBodies",
        f"-pathmap:{PROGRAMS}=/src",
        f"-out:{path}",
        *(f"-reference:{reference}" for reference in references),
        *(PROGRAMS / "dotnet" / source for source in sources),
    )
    path.with_suffix(".runtimeconfig.json").write_text(
        '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}'
    )
    return path


def il(work: Path) -> Iterator[bytes]:
    dump = output(dotnet_root() / "dotnet", assembly(work), assembly(work))
    at = 0

    def blob() -> bytes:
        nonlocal at
        start = at + 4
        at = start + int.from_bytes(dump[at:start], "little")
        return dump[start:at]

    blob()
    while at < len(dump):
        _, body, _, signature, result, local_types = (blob() for _ in range(6))
        at += 4
        yield b"b\x0f" + struct.pack("<H", len(result)) + body
        yield b"s" + sized(local_types) + signature
    for code in [ASYNC_CODE, *TAIL_CALLS]:
        yield b"b\x0f\1\0" + bytes([len(code) << 2 | 2]) + code


def stored(data: bytes) -> bytes:
    """A deflate stream that compresses nothing, so that a change of a byte stays one."""
    return zlib.compress(data, 0, -zlib.MAX_WBITS)


def bundle(files: dict[str, bytes], pack: bool) -> bytes:
    """The host is no more than an ELF file whose writable segment says where the manifest is."""
    body, entries, start = b"", b"", 64 + 56 + 8 + len(BUNDLE_MARKER)
    for name, data in files.items():
        packed = stored(data) if pack else b""
        entries += struct.pack("<3Q2B", start + len(body), len(data), len(packed), 1, len(name))
        entries += name.encode()
        body += packed or data
    header = struct.pack("<16s2HI3QI3H6x", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, 0, 0, 64, 56, 1)
    segment = struct.pack("<2I6Q", 1, 6, 0, 0, 0, start, start, 8)
    manifest = struct.pack("<3I41x", 6, 0, len(files)) + entries
    return header + segment + struct.pack("<Q", start + len(body)) + BUNDLE_MARKER + body + manifest


def pdb(work: Path) -> Iterator[bytes]:
    image = assembly(work).read_bytes()
    start = image.index(b"MPDB")
    symbols = zlib.decompressobj(-zlib.MAX_WBITS).decompress(image[start + 8 :])
    yield b"a" + sized(b"") + image
    # With a checksum of no known kind, a changed PDB is still read.
    image = image.replace(b"SHA256\0", b"SHA000\0")
    # The debug directory's entry for the embedded PDB, from its type on.
    entry = image.rindex(struct.pack("<I", start), 0, start) - 12
    bare = image[:entry] + bytes(16) + image[entry + 16 :]
    appended = image[start : start + 8] + stored(symbols)
    moved = image[:entry] + struct.pack("<4I", 17, len(appended), 0, len(image))

    yield b"p" + symbols
    yield b"a" + sized(symbols) + bare
    for file in (
        image,
        moved + image[entry + 16 :] + appended,
        *(bundle({"Seed.dll": bare, "Seed.pdb": symbols}, pack) for pack in (False, True)),
    ):
        yield b"a" + sized(b"") + file
