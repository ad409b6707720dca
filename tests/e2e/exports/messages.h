/* Adds to a made-up trace what its script has no step for. */
#pragma once

#include "trace/format.h"
#include "unit/trace/script.h"

static inline void rt_script_name_thread(struct rt_script *script, const char *name)
{
	Rt__Thread thread = RT__THREAD__INIT;
	thread.id = script->thread;
	thread.tid = (100 * script->process) + script->thread;
	thread.name = rt_text_field(name);
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_THREAD, &thread.base);
}

static inline void rt_script_add_label(struct rt_script *script, uint32_t id, const char *text)
{
	Rt__Label label = RT__LABEL__INIT;
	label.id = id;
	label.text = rt_text_field(text);
	rt_script_message(script, RT__MESSAGE_TYPE__MESSAGE_LABEL, &label.base);
}
