#include "cli/frames.h"

#include "base/text.h"

void rt_print_frame(const struct rt_stack_frame *frame)
{
	rt_write_text(stdout, frame->name);
	fputs(frame->is_inlined ? " (inlined)" : "", stdout);
	if (!*frame->module)
		return;
	fputs(frame->line ? "  at " : "  in ", stdout);
	rt_write_text(stdout, frame->line ? frame->file : frame->module);
	if (frame->line)
		printf(":%u", frame->line);
	else if (frame->il_offset != RT_NO_IL_OFFSET)
		printf(", IL_%04x", frame->il_offset);
}

static void print_count_if(struct rt_json *json, const char *key, uint64_t count, bool is_known)
{
	if (is_known)
		rt_json_count(json, key, count);
	else
		rt_json_null(json, key);
}

void rt_json_frame(struct rt_json *json, const struct rt_stack_frame *frame)
{
	rt_json_string(json, "name", frame->name);
	rt_json_string(json, "runtime", frame->is_managed ? "clr" : "native");
	rt_json_string(json, "module", frame->module);
	rt_json_string(json, "file", frame->line ? frame->file : NULL);
	print_count_if(json, "line", frame->line, frame->line);
	print_count_if(json, "il_offset", frame->il_offset, frame->il_offset != RT_NO_IL_OFFSET);
	rt_json_bool(json, "inlined", frame->is_inlined);
}
