/* Carries out RT_ORDER_STACKS, on the control thread. */
#pragma once

/* `conclude` sends RT_REPLY_DONE, with 0 or an errno value. */
void rt_stacks_serve(int client, void (*conclude)(int error));
