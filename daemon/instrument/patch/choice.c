#include "instrument/patch/choice.h"

#include <errno.h>

#include "instrument/address_space.h"
#include "proto/handshake.h"
#include "proto/stubs.h"

static const char *const launchers[] = {
	"ash",	 "bash",    "busybox", "chrt",	  "cmake",   "csh",    "ctest", "dash",	  "env",
	"fish",	 "flock",   "gmake",   "ionice",  "ksh",     "make",   "mksh",	"ninja",  "nice",
	"nohup", "prlimit", "runuser", "setarch", "setpriv", "setsid", "sh",	"stdbuf", "taskset",
	"tcsh",	 "time",    "timeout", "unshare", "xargs",   "zsh",
};

/* Hooks could not run in these, or would call themselves. */
static const char *const barred_modules[] = {RT_LOADER_GLOB, RT_AGENT_GLOB "*",
					     "*libringtrace-clr.so*"};

/* A hook calls it before it has marked the thread as being in the agent. */
static const char called_by_hooks[] = "__errno_location";

static bool is_among(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (fnmatch(globs[i], name, 0) == 0)
			return true;
	}
	return false;
}

bool rt_is_launcher(const char *path)
{
	return is_among(basename(path), launchers, RT_COUNT(launchers));
}

/* Under .NET, '*' and 'System.*' mean assemblies, and not the runtime's own libraries. */
bool rt_patch_module_is_asked_for(struct rt_chooser *chooser, const char *path, bool has_hooks,
				  bool is_in_dotnet)
{
	return !has_hooks && rt_chooser_gives_module(chooser, path, is_in_dotnet ? ".so" : "");
}

static bool is_libc(const struct rt_patch_subject *subject)
{
	return fnmatch(RT_LIBC_GLOB, basename(subject->path), 0) == 0;
}

/* Planning is dear, and most modules have nothing that a --patch gives. */
static struct rt_error *may_have_added(const struct rt_patch_subject *subject,
				       struct rt_chooser *chooser, bool *out)
{
	*out = rt_chooser_adds_unnamed(chooser, subject->path);
	RT_CLEANUP(rt_vector_free) rt_numbers addresses = {0};
	if (!*out && subject->image && rt_chooser_has(chooser, RT_PATTERN_PATCH))
		RT_TRY(rt_image_list_functions(subject->image, &addresses));
	for (size_t i = 0; !*out && i < addresses.count; i++) {
		struct rt_symbol symbol;
		RT_TRY(rt_image_symbol(subject->image, addresses.items[i], &symbol));
		*out = rt_chooser_adds(chooser, symbol.name);
	}
	return NULL;
}

static struct rt_error *judge(const struct rt_patch_subject *subject, struct rt_chooser *chooser,
			      const struct rt_planned_function *function, uint8_t *state)
{
	*state = function->skipped ? RT_STUB_UNSAFE + function->skipped : RT_STUB_PATCHED;
	if (function->skipped == RT_SKIP_HAS_HOOKS)
		*state = RT_STUB_UNCHOSEN;
	if (subject->is_whole && !is_libc(subject) && !rt_chooser_filters_functions(chooser))
		return NULL;
	struct rt_symbol symbol;
	RT_TRY(rt_image_symbol(subject->image, function->address, &symbol));
	if (!(rt_chooser_adds(chooser, symbol.name) || subject->is_whole) ||
	    !rt_chooser_wants(chooser, symbol.name))
		*state = RT_STUB_UNCHOSEN;
	else if (is_libc(subject) && strcmp(symbol.name, called_by_hooks) == 0)
		*state = RT_STUB_AGENT_NEEDS_IT;
	return NULL;
}

static void empty(struct rt_patch_choice *choice)
{
	rt_plan_free(&choice->plan);
	rt_vector_free(&choice->states);
	choice->plan = (struct rt_plan){0};
}

static struct rt_error *choose(const struct rt_patch_subject *subject, struct rt_chooser *chooser,
			       struct rt_patch_choice *out)
{
	if (is_among(basename(subject->path), barred_modules, RT_COUNT(barred_modules)))
		return NULL;
	bool is_wanted = subject->is_whole;
	if (!is_wanted)
		RT_TRY(may_have_added(subject, chooser, &is_wanted));
	if (!is_wanted)
		return NULL;
	RT_TRY(rt_plan_make(subject->fd, subject->path, subject->opener, &out->plan));
	/* The C library has such calls for the program, and the agent stands in front of them. */
	if (out->plan.peril && !is_libc(subject))
		return rt_error_new("cannot patch %s: %s", subject->path, out->plan.peril);
	if (!subject->image)
		return rt_error_new("cannot patch %s: its symbols cannot be read", subject->path);
	bool has_chosen = false;
	RT_VECTOR_EACH (function, &out->plan.functions) {
		uint8_t state;
		RT_TRY(judge(subject, chooser, function, &state));
		RT_TRY(RT_VECTOR_PUSH(&out->states, state));
		has_chosen |= state != RT_STUB_UNCHOSEN;
	}
	if (!has_chosen)
		empty(out);
	return NULL;
}

struct rt_error *rt_patch_choose(const struct rt_patch_subject *subject, struct rt_chooser *chooser,
				 rt_patch_choices *made, const struct rt_patch_choice **out)
{
	struct stat status;
	if (fstat(subject->fd, &status) < 0)
		return rt_error_system(errno, "cannot read %s", subject->path);
	const struct rt_file_identity file = rt_file_identity_of(&status);
	RT_VECTOR_EACH (known, made) {
		*out = *known;
		if ((*known)->is_whole == subject->is_whole &&
		    memcmp(&(*known)->file, &file, sizeof(file)) == 0)
			return NULL;
	}
	RT_TRY(RT_VECTOR_RESERVE(made, made->count + 1));
	struct rt_patch_choice *choice = malloc(sizeof(*choice));
	if (!choice)
		return rt_error_no_memory();
	*choice = (struct rt_patch_choice){.file = file, .is_whole = subject->is_whole};
	*out = made->items[made->count++] = choice;
	struct rt_error *err = choose(subject, chooser, choice);
	if (err)
		empty(choice);
	return err;
}

void rt_patch_choices_free(rt_patch_choices *made)
{
	RT_VECTOR_EACH (choice, made) {
		empty(*choice);
		free(*choice);
	}
	rt_vector_free(made);
}
