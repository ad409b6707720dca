"""The programs to trace."""

from dataclasses import dataclass

from places import CHECKOUT


@dataclass(frozen=True)
class Program:
    """Its sources are relative to the checkout."""

    name: str
    hooked: tuple[str, ...]
    unhooked: tuple[str, ...] = ()
    link_flags: str = ""


@dataclass(frozen=True)
class Workload:
    """A program whose last argument says how much work it does."""

    title: str
    program: Program
    size: int  # For about 10M calls.
    real: bool
    arguments: tuple[str, ...] = ()

    def arguments_at(self, scale: float) -> list[str]:
        return [*self.arguments, str(max(1, round(self.size * scale)))]


EMPTY = Workload("empty", Program("empty", ("tests/bench/programs/empty.c",)), 10_000_000, False)
DUKTAPE = Workload(
    "Duktape",
    Program(
        "duktape",
        ("deploy/demo/duk.c", "/usr/share/duktape/duktape.c"),
        ("tests/bench/programs/duktape_seeds.c",),
        "-Wl,--wrap=duk_create_heap,--wrap=gettimeofday -lm",
    ),
    27,
    True,
    (str(CHECKOUT / "deploy/demo/words.js"),),
)
JSON = Workload("nlohmann/json", Program("json", ("tests/bench/programs/json.cpp",)), 480, True)
WORKLOADS = (EMPTY, DUKTAPE, JSON)

ORDERS = Workload("orders", Program("orders", ("tests/bench/programs/orders.cpp",)), 10_000, True)
IDLE = Program("idle", ("tests/bench/programs/idle.c",))
TICKER = Program("ticker", ("tests/bench/programs/ticker.c",))
MANY_FUNCTIONS = "tests/bench/programs/many_functions.c"
SHAPES = Program("shapes", ("tests/bench/programs/shapes.c", MANY_FUNCTIONS))
GATED = Program("gated", ("tests/bench/programs/gated.c", "tests/bench/programs/ten_functions.c"))
GATED_WIDE = Program("gated_wide", ("tests/bench/programs/gated.c", MANY_FUNCTIONS))
PLANTED_SERVICE = Program("planted_service", ("tests/bench/programs/planted_service.c",))
SWITCHER = Program("switcher", ("tests/bench/programs/switcher.c",))
PACED = Program("paced", ("tests/bench/programs/paced.c",))
