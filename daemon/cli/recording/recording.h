/* What `record` and `attach` share. */
#pragma once

#include "cli/options.h"
#include "collect/choice/chooser.h"
#include "collect/launch/environment.h"
#include "trace/write/segment_writer.h"

/* The first member of such a command's settings. */
struct rt_recording_settings {
	const char *output;
	bool force, no_waits, no_auto_patch;
	struct rt_choice_options choice;
	uint64_t ring_bytes, segment_bytes;
	enum {
		RT_CLOCK_AS_KERNEL,
		RT_CLOCK_CYCLES,
		RT_CLOCK_BY_CALL
	} clock;
};

/* The default of --segment-size. */
enum {
	RT_USUAL_SEGMENT_BYTES = 1 << 30
};

extern const struct rt_option rt_output_options[], rt_choosing_options[], rt_tuning_options[];

#define RT_CHOOSING_GROUP \
	{"Choosing", rt_choosing_options, offsetof(struct rt_recording_settings, choice)}

/* A row of an option table. */
#define RT_BUDGET_OPTION(preset)                                                        \
	{"budget",	  0,                                                            \
	 RT_OPTION_SHARE, offsetof(struct rt_recording_settings, choice.budget),        \
	 "N%|off",	  "mute hot, tiny functions to keep to this share of CPU time", \
	 preset}

#define RT_NO_WAITS_OPTION(offset)                                              \
	{"no-waits", 0,	   RT_OPTION_FLAG,                                      \
	 offset,     NULL, "record neither context switches nor .NET's pauses", \
	 NULL}

/* Rows for the struct rt_flight_options at `offset`. */
#define RT_FLIGHT_OPTION(offset, field, name, kind, value, text) \
	{name, 0, kind, (offset) + offsetof(struct rt_flight_options, field), value, text, NULL}
#define RT_FLIGHT_OPTIONS(offset)                                                              \
	RT_FLIGHT_OPTION(                                                                      \
		offset, keep_ns, "flight", RT_OPTION_PERIOD, "TIME",                           \
		"keep this long in memory, and save it only at a dump, a crash or a trigger"), \
		RT_FLIGHT_OPTION(offset, triggers, "when", RT_OPTION_TEXTS, "'GLOB>TIME'",     \
				 "save only the time around each call that takes so long")
#define RT_FLIGHT_LIMIT_OPTIONS(offset)                                                      \
	RT_FLIGHT_OPTION(offset, memory_bytes, "flight-memory", RT_OPTION_ROOM, "SIZE",      \
			 "the most that --flight and --when keep; 128M if not given"),       \
		RT_FLIGHT_OPTION(offset, hourly_bytes, "when-limit", RT_OPTION_ROOM, "SIZE", \
				 "the most that --when saves in an hour; 512M if not given")

/* The caller frees *chooser, which `agent` borrows from. The agent drops events on a full ring. */
RT_MUST_CHECK struct rt_error *rt_recording_prepare(const struct rt_recording_settings *settings,
						    struct rt_chooser **chooser,
						    struct rt_agent_settings *agent);

static inline bool rt_patches_by_default(const struct rt_recording_settings *settings)
{
	return !settings->no_auto_patch && !settings->choice.jit;
}

/* Set `directory` to -1. */
struct rt_new_trace {
	int directory;
	const char *path;
	char made_name[PATH_MAX];
};

/* Where -o says, or else named after `program` and the time. */
RT_MUST_CHECK struct rt_error *rt_new_trace_create(const struct rt_recording_settings *settings,
						   const char *program, struct rt_new_trace *out);
void rt_new_trace_close(struct rt_new_trace *trace);

void rt_tell(const char *text);
void rt_print_totals(const struct rt_written_totals *written, const char *path);

/* Refuses the options that make no sense with --daemon. */
RT_MUST_CHECK struct rt_error *
rt_recording_check_for_daemon(const struct rt_recording_settings *settings);
