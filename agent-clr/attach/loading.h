/*
 * To load an assembly the runtime calls the program: a load context, a handler or a module
 * initializer. A compilation that needs the assembly waits for as long as that takes, so the gate
 * may never have seen it, or have given up on it. Such calls are found on the threads' stacks.
 */
#pragma once

/*
 * As rt_gate_shut(), but also waits for the compilations that the gate has lost track of. Gives
 * EINPROGRESS if loads go on for `seconds`, and EAGAIN if the runtime is ending or cannot be
 * searched. The gate is shut in any case. Keep the runtime from ending meanwhile.
 */
int rt_shut_gate_between_loads(unsigned seconds);
