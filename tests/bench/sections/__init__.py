"""The sections of the benchmark, one in each file, in the order in which they run."""

from collections.abc import Callable

from sections import (
    attach,
    budget,
    busy,
    calls,
    collector,
    dotnet,
    dotnet_attach,
    fast,
    exports,
    flight,
    hooks,
    jit,
    memory,
    patching,
    planning,
    readers,
    service,
    stacks,
    startup,
    summary,
    view,
    waits,
)
from settings import Settings

SECTIONS: dict[str, Callable[[Settings], None]] = {
    "calls": calls.measure,
    "busy": busy.measure,
    "hooks": hooks.measure,
    "fast": fast.measure,
    "summary": summary.measure,
    "flight": flight.measure,
    "attach": attach.measure,
    "budget": budget.measure,
    "planning": planning.measure,
    "patching": patching.measure,
    "collector": collector.measure,
    "readers": readers.measure,
    "exports": exports.measure,
    "view": view.measure,
    "memory": memory.measure,
    "startup": startup.measure,
    "service": service.measure,
    "dotnet": dotnet.measure,
    "dotnet-attach": dotnet_attach.measure,
    "jit": jit.measure,
    "stacks": stacks.measure,
    "waits": waits.measure,
}
