"""Exercises much of the interpreter, and prints what comes of it."""

import ast
import collections
import decimal
import hashlib
import json
import pickle
import re
import threading
import zlib


def digest(value: object) -> None:
    print(hashlib.sha256(repr(value).encode()).hexdigest())


def descend(depth: int) -> int:
    try:
        return descend(depth - 1) + 100 // depth
    except (ZeroDivisionError, RecursionError):
        return depth


with open(collections.__file__, encoding="utf-8") as file:
    source: str = file.read()
words: collections.Counter[str] = collections.Counter(re.findall(r"\w+", source))
digest(ast.unparse(ast.parse(source)))
digest(compile(source, "source", "exec").co_names)
digest(json.loads(json.dumps(words.most_common())))
digest(pickle.loads(zlib.decompress(zlib.compress(pickle.dumps(words)))))
digest((decimal.Decimal(2).sqrt(), 7**900 // 3**400, f"{2**0.5:.12e}", descend(5)))
for start in range(3):
    thread: threading.Thread = threading.Thread(target=digest, args=(sorted(words)[start::3],))
    thread.start()
    thread.join()
