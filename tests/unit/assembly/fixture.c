#include "fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "support/command.h"
#include "support/files.h"

enum {
	PROBED_OFFSET = 20
};

static const char *ask_oracle(const char *path)
{
	const char *oracle =
		rt_dotnet_compile(RT_NEWEST_DOTNET, "Oracle", RT_ARGV("lines/Oracle.cs"), NULL);
	return rt_test_output(RT_ARGV(rt_dotnet_host(RT_NEWEST_DOTNET), oracle, path));
}

struct rt_sample rt_sample_of(const char *path)
{
	const char *pdb = rt_test_format("%.*s.pdb", (int)(strlen(path) - strlen(".dll")), path);
	const char *told = ask_oracle(path);
	struct rt_sample sample = {
		.path = path,
		.file = path,
		.pdb = access(pdb, F_OK) ? NULL : pdb,
		.lines = strchr(told, '\n') + 1,
	};
	for (size_t i = 0; i < sizeof(sample.mvid); i++)
		sample.mvid[i] = strtoul((char[]){told[2 * i], told[2 * i + 1], 0}, NULL, 16);
	for (const char *at = sample.lines; *at; at++)
		sample.method_count += *at == '\n';
	return sample;
}

struct rt_sample rt_sample_varied(int version, const char *optimize, const char *debug)
{
	return rt_sample_of(rt_dotnet_compile(version, "Varied",
					      RT_ARGV("lines/Varied.cs", "lines/Partial.cs"),
					      RT_ARGV(optimize, debug)));
}

struct rt_sample rt_sample_ready_to_run(void)
{
	return rt_sample_of(ask_oracle(rt_dotnet_sdk(RT_NEWEST_DOTNET)));
}

static const char *find_host(int version, const char *name)
{
	const char *pattern =
		rt_test_format("%s/packs/Microsoft.NETCore.App.Host.*/%d.*/runtimes/*/native/%s",
			       rt_dotnet_root(version), version, name);
	RT_CLEANUP(globfree) glob_t found = {0};
	cr_assert_eq(glob(pattern, 0, NULL, &found), 0, "no %s", pattern);
	return rt_test_format("%s", found.gl_pathv[0]);
}

const char *rt_sample_bundle(int version, const char *host, const char *options,
			     const char *const *files)
{
	const char *model =
		rt_test_format("%s/Microsoft.NET.HostModel.dll", rt_dotnet_sdk(version));
	const char *tool = rt_dotnet_compile(version, "Bundle", RT_ARGV("lines/Bundle.cs"),
					     RT_ARGV(rt_test_format("-reference:%s", model)));
	const char *output = rt_test_path("app");
	rt_test_output(rt_test_join(RT_ARGV(rt_dotnet_host(version), tool, model,
					    find_host(version, host), output, options),
				    files));
	return output;
}

static int open_if_named(const char *path)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	cr_assert(!path || fd >= 0, "cannot open %s", path);
	return fd;
}

/* The descriptors are closed before any line is asked for. */
static struct rt_error *open_sample(const struct rt_sample *sample, struct rt_assembly **out)
{
	RT_CLEANUP(rt_close_fd) int fd = open_if_named(sample->file);
	RT_CLEANUP(rt_close_fd) int pdb_fd = open_if_named(sample->pdb);
	struct rt_assembly_files files = {.path = sample->path, .fd = fd, .pdb_fd = pdb_fd};
	memcpy(files.mvid, sample->mvid, sizeof(files.mvid));
	return rt_assembly_open(&files, out);
}

RT_DEFINE_CLEANUP(struct rt_assembly, rt_assembly_close)

static struct rt_error *list_points(struct rt_assembly *assembly, uint32_t token, FILE *out)
{
	RT_CLEANUP(rt_vector_free) rt_source_points points = {0};
	RT_TRY(rt_assembly_points(assembly, token, &points));
	RT_VECTOR_EACH (point, &points) {
		struct rt_source_line at = rt_source_points_find(&points, point->il_offset);
		fprintf(out, "%u=%s:%u ", point->il_offset, at.file, at.line);
	}
	struct rt_source_line probed;
	RT_TRY(rt_assembly_line_at(assembly, token, PROBED_OFFSET, &probed));
	if (probed.line)
		fprintf(out, "[%u] ", probed.line);
	return NULL;
}

static struct rt_error *list_lines(const struct rt_sample *sample, FILE *out)
{
	RT_CLEANUP(rt_assembly_close_at) struct rt_assembly *assembly = NULL;
	RT_TRY(open_sample(sample, &assembly));
	for (uint32_t row = 1; row <= sample->method_count; row++) {
		RT_TRY(list_points(assembly, 0x06000000 | row, out));
		struct rt_source_line found;
		RT_TRY(rt_assembly_method_line(assembly, 0x06000000 | row, &found));
		fprintf(out, "%s:%u\n", found.file, found.line);
	}
	return NULL;
}

struct rt_answer rt_sample_read(const struct rt_sample *sample)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	cr_assert(out);
	struct rt_error *err = list_lines(sample, out);
	fclose(out);
	struct rt_answer answer = {.text = rt_test_keep(text)};
	if (err)
		answer = (struct rt_answer){rt_test_format("%s", rt_error_message(err)), true,
					    rt_error_code(err)};
	rt_error_free(err);
	return answer;
}

void rt_sample_expect_agreement(const struct rt_sample *sample)
{
	cr_assert_gt(sample->method_count, 0);
	const char *ours = rt_sample_read(sample).text, *theirs = sample->lines;
	size_t same = 0;
	while (ours[same] && ours[same] == theirs[same])
		same++;
	cr_expect(ours[same] == theirs[same], "%s, from byte %zu: expected:\n%.300s\ngot:\n%.300s",
		  sample->path, same, theirs + same, ours + same);
}
