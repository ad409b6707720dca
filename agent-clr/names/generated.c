#include "agent-clr/names/generated.h"

#include <stdlib.h>

/* The compiler's own numbers have gaps, as local functions take some. */
struct rt_lambda {
	/* A hash of the holder's type, ordinal and name. */
	uint64_t holder;
	/* The compiler's number for the lambda. */
	uint32_t order;
	uint32_t number;
};

const char *rt_generated_suffix(const char *name)
{
	if (*name != '<')
		return NULL;
	for (size_t depth = 0; *name; name++) {
		depth += *name == '<';
		if (*name == '>' && !--depth)
			return name + 1;
	}
	return NULL;
}

/* "VB$StateMachine_3_Sum`1" becomes "<Sum>d__3". */
void rt_generated_add_type_name(struct rt_import *import, uint32_t type, struct rt_text *name)
{
	static const char prefix[] = "VB$StateMachine_";
	const size_t start = name->length;
	rt_metadata_add_type_name(import, type, name);
	if (!rt_starts_with(name->bytes + start, prefix))
		return;
	const char *ordinal = name->bytes + start + strlen(prefix), *end = strchrnul(ordinal, '_');
	const char *holder = end + !!*end;
	const size_t stored_end = name->length, holder_length = strcspn(holder, "`");
	rt_text_add(name, "<");
	rt_text_add_part(name, holder, holder_length);
	rt_text_add(name, ">d__");
	rt_text_add_part(name, ordinal, end - ordinal);
	rt_text_remove(name, start, stored_end);
}

void rt_generated_to_holder(struct rt_text *name)
{
	const char *suffix = rt_generated_suffix(name->bytes);
	if (!suffix)
		return;
	rt_text_cut(name, suffix - 1 - name->bytes);
	rt_text_remove(name, 0, 1);
	/* A type's name cannot hold a dot. Visual Basic has dashes of its own in those of lambdas.
	 */
	if (rt_starts_with(name->bytes, "_Lambda$"))
		return;
	for (char *dash = name->bytes; (dash = strchr(dash, '-'));)
		*dash = '.';
}

struct rt_surroundings rt_surroundings_of(struct rt_import *import, uint32_t type)
{
	struct rt_surroundings around = {.written_type = type};
	for (unsigned depth = 0; depth < RT_MAX_NESTING; depth++) {
		uint32_t outer = rt_metadata_enclosing_type(import, around.written_type);
		if (!outer)
			break;
		struct rt_text name;
		rt_text_cut(&name, 0);
		rt_generated_add_type_name(import, around.written_type, &name);
		const char *suffix = rt_generated_suffix(name.bytes);
		if (!suffix)
			break;
		if (*suffix == 'd' && !depth)
			around.state_machine = around.written_type;
		else if (!around.closure)
			around.closure = around.written_type;
		around.written_type = outer;
	}
	return around;
}

static uint32_t first_number(const char *text)
{
	return strtoul(text + strcspn(text, "0123456789"), NULL, 10);
}

/* It is the 3 in "<>c__DisplayClass3_0", "<Sum>d__3", "<Sum>b__3_1" and "<Sum>g__Helper|3_2". */
uint32_t rt_holder_ordinal(struct rt_import *import, const struct rt_surroundings *around,
			   const char *name)
{
	struct rt_text type;
	rt_text_cut(&type, 0);
	rt_metadata_add_type_name(import, around->closure, &type);
	if (rt_starts_with(type.bytes, "<>c__"))
		return first_number(type.bytes);
	if (around->state_machine) {
		rt_text_cut(&type, 0);
		rt_generated_add_type_name(import, around->state_machine, &type);
		name = type.bytes;
	}
	const char *before = strchr(name, '|') ?: strstr(name, ">b__") ?: strstr(name, ">d__");
	return before ? first_number(before) : RT_NO_HOLDER;
}

/* The name of a lambda ends with its number: "<Sum>b__3_1", or "<Sum>b__1" in a closure. */
static struct rt_lambda identify(struct rt_import *import, const struct rt_surroundings *around,
				 const char *name)
{
	const char *suffix = rt_generated_suffix(name);
	struct rt_lambda lambda = {
		.holder = (uint64_t)around->written_type << 32 |
			  (uint64_t)rt_holder_ordinal(import, around, name) << 8,
		.order = first_number(strrchr(suffix, '_')),
	};
	for (; name < suffix; name++)
		lambda.holder = (lambda.holder ^ (uint8_t)*name) * 0x100000001b3;
	return lambda;
}

static int compare(const void *left, const void *right)
{
	const struct rt_lambda *a = left, *b = right;
	if (a->holder != b->holder)
		return a->holder < b->holder ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static void list_lambdas(struct rt_lambdas *lambdas, struct rt_import *import)
{
	uint32_t method_count = rt_metadata_count_methods(import);
	/* The pages beyond the last lambda are never touched. */
	struct rt_lambda *items = malloc(method_count * sizeof(*items));
	if (!items)
		return;
	size_t count = 0;
	for (uint32_t row = 1; row <= method_count; row++) {
		struct rt_text name;
		rt_text_cut(&name, 0);
		uint32_t type = rt_metadata_method(import, RT_TOKEN_METHOD | row, &name).type;
		const char *suffix = rt_generated_suffix(name.bytes);
		if (suffix && rt_starts_with(suffix, "b__")) {
			struct rt_surroundings around = rt_surroundings_of(import, type);
			items[count++] = identify(import, &around, name.bytes);
		}
	}
	qsort(items, count, sizeof(*items), compare);
	for (size_t i = 0; i < count; i++) {
		bool follows = i && items[i - 1].holder == items[i].holder;
		items[i].number = follows ? items[i - 1].number + 1 : 1;
	}
	lambdas->items = items;
	lambdas->count = count;
}

uint32_t rt_lambda_number(struct rt_lambdas *lambdas, struct rt_import *import,
			  const struct rt_surroundings *around, const char *name)
{
	pthread_mutex_lock(&lambdas->lock);
	if (!lambdas->is_listed)
		list_lambdas(lambdas, import);
	lambdas->is_listed = true;
	pthread_mutex_unlock(&lambdas->lock);
	if (!lambdas->count)
		return 1;

	struct rt_lambda key = identify(import, around, name);
	const struct rt_lambda *found =
		bsearch(&key, lambdas->items, lambdas->count, sizeof(key), compare);
	return found ? found->number : 1;
}

void rt_lambdas_free(struct rt_lambdas *lambdas)
{
	free(lambdas->items);
}
