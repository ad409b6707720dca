#include "instrument/type_check.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "collect/launch.h"
#include "collect/values/value_choice.h"
#include "symbols/elf_file.h"
#include "symbols/values/hook_values.h"

void rt_type_check_free(struct rt_type_check *check)
{
	for (size_t i = 0; i < RT_MAX_PATTERNS; i++)
		rt_error_free(RT_TAKE(check->findings[i].lack));
}

static struct rt_error *add_function(struct rt_type_check *check, struct rt_image *image,
				     const char *path, uint64_t address, bool has_hooks)
{
	struct rt_symbol symbol;
	RT_TRY(rt_image_symbol(image, address, &symbol));
	RT_CLEANUP(rt_signature_free) struct rt_signature signature = {0};
	bool is_known;
	RT_TRY(rt_values_describe(image, address, &signature, &is_known));
	const struct rt_choice *choice = rt_chooser_choice(check->chooser);
	for (size_t i = 0; i < choice->count; i++) {
		const struct rt_pattern *pattern = &choice->patterns[i];
		struct rt_type_finding *finding = &check->findings[i];
		if (pattern->kind != RT_PATTERN_ARGS ||
		    !rt_pattern_matches_function(pattern->glob, symbol.name))
			continue;
		finding->has_typed |= is_known;
		/* Else it may be start-up code, or in a host that only runs the program. */
		bool is_meant = has_hooks || (*pattern->glob != '*' && rt_image_has_names(image));
		if (!is_known && is_meant && !finding->lack)
			finding->lack = rt_error_no_types(symbol.name, path);
	}
	return NULL;
}

struct rt_error *rt_type_check_add(struct rt_type_check *check, struct rt_image *image,
				   const char *path, bool may_be_patched)
{
	if (!rt_chooser_has(check->chooser, RT_PATTERN_ARGS))
		return NULL;
	RT_CLEANUP(rt_vector_free) rt_chosen_ranges chosen = {0};
	RT_TRY(rt_value_choice_of_image(check->chooser, image, &chosen));
	RT_VECTOR_EACH (code, &chosen) {
		struct rt_hooked_function hooked;
		RT_TRY(rt_image_hooked_function_at(image, code->start, &hooked));
		if (hooked.address || may_be_patched)
			RT_TRY(add_function(check, image, path, code->start, hooked.address));
	}
	return NULL;
}

struct rt_error *rt_type_check_judge(struct rt_type_check *check, void (*tell)(const char *text))
{
	for (size_t i = 0; i < RT_MAX_PATTERNS; i++) {
		struct rt_type_finding *finding = &check->findings[i];
		if (finding->lack && !finding->has_typed)
			return RT_TAKE(finding->lack);
		if (finding->lack)
			tell(rt_error_message(finding->lack));
	}
	return NULL;
}

/* One that cannot be read is left to the recording. */
static struct rt_error *add_file(struct rt_type_check *check, const char *path, bool may_be_patched)
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct rt_image *image = NULL;
	if (fd >= 0)
		rt_error_free(rt_image_open(fd, path, &rt_debug_opener_direct, &image));
	struct rt_error *err = image ? rt_type_check_add(check, image, path, may_be_patched) : NULL;
	rt_image_close(image);
	return err;
}

/* False unless it is glibc's, which can list a program's libraries without running any. */
static bool find_loader(const char *path, char out[static PATH_MAX])
{
	RT_CLEANUP(rt_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	RT_CLEANUP(rt_elf_file_close) struct rt_elf_file file = {0};
	if (fd >= 0)
		rt_error_free(rt_elf_file_open(fd, &file));
	GElf_Shdr section;
	memset(out, 0, PATH_MAX);
	return rt_elf_file_section_named(&file, ".interp", &section) &&
	       section.sh_size < PATH_MAX &&
	       rt_elf_file_read(&file, section.sh_addr, out, section.sh_size) &&
	       !strncmp(basename(out), "ld-linux", strlen("ld-linux"));
}

static struct rt_error *add_listed(struct rt_type_check *check, FILE *listing)
{
	RT_CLEANUP(rt_free) char *line = NULL;
	for (size_t room = 0; getline(&line, &room, listing) > 0;) {
		/* "NAME => PATH (ADDRESS)", or without the name if that is a path. */
		const char *arrow = strstr(line, " => ");
		const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
		char *address = strrchr(path, '(');
		if (!address || address == path)
			continue;
		address[-1] = '\0';
		RT_TRY(add_file(check, path, rt_chooser_may_patch(check->chooser)));
	}
	return NULL;
}

static struct rt_error *add_libraries(struct rt_type_check *check, const char *path)
{
	char loader[PATH_MAX], program[PATH_MAX];
	int ends[2];
	if (!find_loader(path, loader) || !realpath(path, program) || pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	pid_t child;
	int code = posix_spawn(&child, loader, &actions, NULL,
			       (char *[]){loader, "--list", program, NULL}, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	FILE *listing = fdopen(ends[0], "r");
	struct rt_error *err = listing ? add_listed(check, listing) : rt_error_no_memory();
	listing ? fclose(listing) : close(ends[0]);
	if (!code)
		waitpid(child, NULL, 0);
	return err;
}

struct rt_error *rt_check_types_of_program(const struct rt_chooser *chooser, const char *program,
					   void (*tell)(const char *text))
{
	char path[PATH_MAX];
	if (!rt_chooser_has(chooser, RT_PATTERN_ARGS) || rt_launch_find(program, path))
		return NULL;
	RT_CLEANUP(rt_type_check_free) struct rt_type_check check = {.chooser = chooser};
	RT_TRY(add_file(&check, path, true));
	RT_TRY(add_libraries(&check, path));
	return rt_type_check_judge(&check, tell);
}
