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

void rt_json_frame(struct rt_json *json, const struct rt_stack_frame *frame)
{
	rt_json_string(json, "name", frame->name);
	rt_json_string(json, "runtime", frame->is_managed ? "clr" : "native");
	rt_json_string(json, "module", frame->module);
	rt_json_string(json, "file", frame->line ? frame->file : NULL);
	rt_json_count_if(json, "line", frame->line, frame->line);
	rt_json_count_if(json, "il_offset", frame->il_offset != RT_NO_IL_OFFSET, frame->il_offset);
	rt_json_bool(json, "inlined", frame->is_inlined);
}
