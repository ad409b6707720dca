"""A small disk that something else can fill."""

import errno
import time
from pathlib import Path

from process import run

SIZE = "48M"
PIECE = bytes(1 << 16)


class Disk:
    def __init__(self, path: Path) -> None:
        self.path, self.filler = path, path / "filler"
        self.is_full = False
        self.freed_at = 0.0
        path.mkdir()
        run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "soak", path])

    def fill(self) -> None:
        """To the last block. Call it again to take what has been freed since."""
        self.is_full = True
        with self.filler.open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(PIECE)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self) -> None:
        if self.is_full:
            self.filler.unlink()
            self.is_full, self.freed_at = False, time.monotonic()

    def was_full_since(self, moment: float) -> bool:
        return self.is_full or self.freed_at > moment
