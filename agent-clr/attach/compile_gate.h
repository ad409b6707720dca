/* Keeps the JIT out of the way while the runtime is asked for what is not safe beside it. */
#pragma once

/* On a thread that begins a compilation, or is found to be in one. Waits while the gate is shut. */
void rt_gate_enter(void);
void rt_gate_leave(void);

/* For the control thread. Waits for the compilations that are under way, a second at most. */
void rt_gate_shut(void);
void rt_gate_open(void);
