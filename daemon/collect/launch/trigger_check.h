/* Holds the triggers of --when against a native program's symbols, before it runs. */
#pragma once

#include "collect/choice/chooser.h"

/*
 * Tells of each trigger that nothing in the program can set off. That is no failure, as a plugin or
 * a child may have the function. A script and a .NET host are not looked at.
 */
RT_MUST_CHECK struct rt_error *rt_check_triggers_of_program(struct rt_chooser *chooser,
							    const char *program,
							    void (*tell)(const char *text));
