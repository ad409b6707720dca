"""The tracers to compare, one in each file."""

from tracers.baseline import Floor, Untraced, XRayOff
from tracers.lttng import Lttng
from tracers.ringtrace import Ringtrace
from tracers.tracer import Tracer
from tracers.uftrace import Uftrace
from tracers.xray import XRay

TRACERS: tuple[type[Tracer], ...] = (Untraced, Floor, Ringtrace, Uftrace, Lttng, XRayOff, XRay)
