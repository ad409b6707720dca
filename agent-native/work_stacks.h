/*
 * Stacks for the slow work of hooks, as the one that a hook finds may be a small coroutine's. There
 * are as many as have ever been in use at once. Use with signals blocked: a handler that left by
 * longjmp would keep one for good.
 */
#pragma once

/* Gives its number, or -1. May change errno. */
int rt_work_stack_take(void);

/* NULL for -1, or if there was no memory for it. */
void *rt_work_stack_top(int number);

void rt_work_stack_give_back(int number);

/* Unmaps those that are not in use. */
void rt_work_stacks_trim(void);
