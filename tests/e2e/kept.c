/* The traces in tests/kept, which earlier versions wrote. tests/kept/make adds to them. */
#include <glob.h>
#include <libgen.h>
#include <unistd.h>

#include "e2e/harness/recording.h"
#include "proto/trace.pb-c.h"
#include "support/files.h"
#include "trace/format.h"

static const char *const *kept_paths(const char *pattern)
{
	glob_t found;
	cr_assert(!glob(rt_test_format(RT_SOURCE_ROOT "/tests/kept/%s", pattern), 0, NULL, &found));
	const char *const *paths = rt_test_join((const char *const *)found.gl_pathv, NULL);
	globfree(&found);
	return paths;
}

/* Objects may gain fields. All else stays as it was. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void expect_kept(json_object *kept, json_object *now, const char *place)
{
	json_type type = json_object_get_type(kept);
	bool is_alike = json_object_is_type(now, type);
	if (is_alike && type == json_type_object) {
		json_object_object_foreach(kept, key, field)
		{
			json_object *successor;
			if (json_object_object_get_ex(now, key, &successor))
				expect_kept(field, successor, rt_test_format("%s.%s", place, key));
			else
				cr_expect_fail("%s.%s is gone", place, key);
		}
	} else if (is_alike && type == json_type_array &&
		   json_object_array_length(kept) == json_object_array_length(now)) {
		for (size_t i = 0; i < json_object_array_length(kept); i++)
			expect_kept(json_object_array_get_idx(kept, i),
				    json_object_array_get_idx(now, i),
				    rt_test_format("%s[%zu]", place, i));
	} else if (!json_object_equal(kept, now)) {
		cr_expect_fail("%s was %.1000s, and is %.1000s", place,
			       json_object_to_json_string(kept), json_object_to_json_string(now));
	}
}

Test(kept, each_trace_gives_the_answers_that_it_gave_when_it_was_made)
{
	for (const char *const *trace = kept_paths("*/*/"); *trace; trace++) {
		cr_assert(!chdir(dirname(rt_test_format("%s", *trace))));
		const char *file = rt_test_format("%.*s.answers", (int)strlen(*trace) - 1, *trace);
		char *lines = rt_test_read_file(file, NULL);
		cr_assert(*lines, "%s is empty", file);
		while (*lines) {
			const char *question = strsep(&lines, "\n");
			json_object *kept = rt_test_json_parse(strsep(&lines, "\n"));
			struct rt_test_result now =
				rt_test_shell("exec '" RT_RINGTRACE "' %s --json", question);
			cr_assert(now.status == 0, "%s: %s", question, now.err);
			expect_kept(kept, rt_test_json_parse(now.out),
				    rt_test_format("%s: %s: ", file, question));
		}
	}
}

Test(kept, they_have_every_type_of_message_and_every_feature)
{
	static bool has_type[UINT16_MAX + 1] = {[RT__MESSAGE_TYPE__MESSAGE_NONE] = true};
	uint32_t features = 0;
	for (const char *const *path = kept_paths("*/*/*"); *path; path++) {
		size_t size;
		const char *bytes = rt_test_read_file(*path, &size);
		struct rt_file_header header;
		cr_assert(size >= sizeof(header));
		memcpy(&header, bytes, sizeof(header));
		features |= header.required_features;
		struct rt_frame_header frame;
		for (size_t at = sizeof(header); at + sizeof(frame) <= size;) {
			memcpy(&frame, bytes + at, sizeof(frame));
			at += sizeof(frame) + frame.size;
			has_type[frame.type] |= at <= size;
		}
	}
	cr_expect(features == RT_TRACE_KNOWN_FEATURES, "they require only %#x", features);
	for (unsigned i = 0; i < rt__message_type__descriptor.n_values; i++) {
		const ProtobufCEnumValue *type = &rt__message_type__descriptor.values[i];
		cr_expect(has_type[type->value],
			  "no kept trace has a %s: add a kind to tests/kept/make", type->name);
	}
}
