#include "collect/jit/jit_batch.h"

#include <errno.h>
#include <sys/param.h>

#include "collect/jit/jit_names.h"
#include "proto/jit.h"

enum {
	NAMES_OF_A_METHOD = 3,
};

typedef RT_VECTOR(uint32_t) words;

/* Zeroed, and freed with the batch. NULL means out of memory. */
static void *allocate(struct rt_jit_batch *batch, size_t size)
{
	void *memory = calloc(1, size + 1);
	struct rt_error *err = RT_VECTOR_PUSH(&batch->memory, memory);
	batch->size += size;
	if (!err)
		return memory;
	rt_error_free(err);
	free(memory);
	return NULL;
}

static struct rt_error *keep(struct rt_jit_batch *batch, const void *bytes, size_t size, void *out)
{
	void *copy = allocate(batch, size);
	if (!copy)
		return rt_error_no_memory();
	*(void **)out = size ? memcpy(copy, bytes, size) : copy;
	return NULL;
}

/* Takes `count` UTF-16 strings, with their NULs. */
static struct rt_bytes take_strings(struct rt_bytes *bytes, int count)
{
	size_t size = 0;
	for (; count && size + 2 <= bytes->left; size += 2)
		count -= !bytes->at[size] && !bytes->at[size + 1];
	return count ? rt_bytes_fail(bytes) : rt_bytes_take(bytes, size);
}

/* Takes one. It is cut where it is too long, and loses what is past U+FFFF. */
static struct rt_error *take_text(struct rt_jit_batch *batch, struct rt_bytes *bytes,
				  char out[static RT_MAX_NAME_BYTES])
{
	if (!batch->from_utf16) {
		/* Unlike UTF-16 it is built into libc, and a confined collector can load nothing.
		 */
		iconv_t opened = iconv_open("UTF-8//IGNORE", "UCS-2LE");
		if ((intptr_t)opened == -1)
			return rt_error_system(errno, "cannot convert the JIT's names from UTF-16");
		batch->from_utf16 = opened;
	}
	struct rt_bytes wide = take_strings(bytes, 1);
	size_t room = RT_MAX_NAME_BYTES - 1;
	iconv(batch->from_utf16, (char **)&wide.at, &wide.left, &out, &room);
	*out = '\0';
	return NULL;
}

static struct rt_error *spell(struct rt_jit_batch *batch, struct rt_bytes names,
			      const char *type_arguments, Rt__JitMethod *out)
{
	char parts[NAMES_OF_A_METHOD][RT_MAX_NAME_BYTES];
	for (int i = 0; i < NAMES_OF_A_METHOD; i++)
		RT_TRY(take_text(batch, &names, parts[i]));
	const struct rt_runtime_names method = {parts[0], parts[1], parts[2]};
	RT_CLEANUP(rt_free) char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	if (!stream)
		return rt_error_no_memory();
	rt_write_jit_name(stream, &method, type_arguments);
	size_t name_size = (size_t)ftell(stream);
	rt_write_jit_parameters(stream, &method);
	if (fclose(stream) != 0 || !text)
		return rt_error_no_memory();
	rt__jit_method__init(out);
	RT_TRY(keep(batch, text, size, (void *)&out->name.data));
	out->name.len = name_size;
	out->parameters = (ProtobufCBinaryData){size - name_size, out->name.data + name_size};
	return NULL;
}

static struct rt_error *number_method(struct rt_jit_batch *batch, struct rt_bytes names,
				      uint32_t *number)
{
	RT_TRY(rt_intern(&batch->method_keys, names.at, names.left, number));
	if (*number < batch->methods.count)
		return NULL;
	Rt__JitMethod *method = allocate(batch, sizeof(*method));
	if (!method)
		return rt_error_no_memory();
	RT_TRY(spell(batch, names, "", method));
	return RT_VECTOR_PUSH(&batch->methods, method);
}

static struct rt_error *push_text(struct rt_jit_batch *batch, const char *text, words *out)
{
	uint32_t number;
	RT_TRY(rt_intern(&batch->texts, text, strlen(text), &number));
	return RT_VECTOR_PUSH(out, number);
}

static struct rt_error *keep_words(struct rt_jit_batch *batch, const words *list, size_t *count,
				   uint32_t **items)
{
	*count = list->count;
	return keep(batch, list->items, list->count * sizeof(**items), (void *)items);
}

static struct rt_error *add_decisions(struct rt_jit_batch *batch, struct rt_bytes own_names,
				      struct rt_bytes events, Rt__Compilation *out)
{
	RT_CLEANUP(rt_vector_free) words list = {0};
	while (events.left) {
		uint32_t size = rt_bytes_number(&events, sizeof(uint32_t));
		bool is_inlined = rt_bytes_number(&events, sizeof(uint32_t));
		struct rt_bytes event = rt_bytes_take(&events, size);
		struct rt_bytes compiled = take_strings(&event, NAMES_OF_A_METHOD);
		const struct rt_bytes pair[] = {take_strings(&event, NAMES_OF_A_METHOD),
						take_strings(&event, NAMES_OF_A_METHOD)};
		/* Those of a nested compilation that failed are among them. */
		if (event.failed || compiled.left != own_names.left ||
		    memcmp(compiled.at, own_names.at, compiled.left) != 0)
			continue;
		for (size_t i = 0; i < RT_COUNT(pair); i++) {
			uint32_t method;
			RT_TRY(number_method(batch, pair[i], &method));
			RT_TRY(RT_VECTOR_PUSH(&list, method));
		}
		char reason[RT_MAX_NAME_BYTES];
		*reason = '\0';
		bool is_for_good = !is_inlined && rt_bytes_number(&event, sizeof(uint32_t));
		if (!is_inlined)
			RT_TRY(take_text(batch, &event, reason));
		RT_TRY(push_text(batch, is_inlined || *reason ? reason : "no reason given", &list));
		RT_TRY(RT_VECTOR_PUSH(&list, is_for_good));
	}
	return keep_words(batch, &list, &out->n_decisions, &out->decisions);
}

static struct rt_error *add_targets(struct rt_jit_batch *batch, struct rt_bytes targets,
				    Rt__Compilation *out)
{
	RT_CLEANUP(rt_vector_free) words names = {0};
	RT_CLEANUP(rt_vector_free) rt_numbers addresses = {0};
	for (;;) {
		uint64_t address = rt_bytes_number(&targets, sizeof(address));
		if (!targets.left || !memchr(targets.at, 0, targets.left))
			break;
		RT_TRY(RT_VECTOR_PUSH(&addresses, address));
		RT_TRY(push_text(batch, (const char *)targets.at, &names));
		rt_bytes_take(&targets, strlen((const char *)targets.at) + 1);
	}
	out->n_target_addresses = addresses.count;
	RT_TRY(keep(batch, addresses.items, addresses.count * sizeof(uint64_t),
		    (void *)&out->target_addresses));
	return keep_words(batch, &names, &out->n_target_names, &out->target_names);
}

static int compare_starts(const void *left, const void *right)
{
	const struct rt_jit_mapping *a = left, *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

static struct rt_error *add_lines(struct rt_jit_batch *batch, const rt_source_points *points,
				  struct rt_bytes map, Rt__Compilation *out)
{
	size_t count = map.left / sizeof(struct rt_jit_mapping);
	if (!count || !points->count)
		return NULL;
	RT_CLEANUP(rt_free) struct rt_jit_mapping *sorted = calloc(count, sizeof(*sorted));
	if (!sorted)
		return rt_error_no_memory();
	qsort(memcpy(sorted, map.at, count * sizeof(*sorted)), count, sizeof(*sorted),
	      compare_starts);
	RT_CLEANUP(rt_vector_free) words list = {0};
	struct rt_source_line last = {0};
	for (const struct rt_jit_mapping *at = sorted; at < sorted + count; at++) {
		struct rt_source_line line = {.file = ""};
		if (at->il_offset >= 0)
			line = rt_source_points_find(points, (uint32_t)at->il_offset);
		if (at->start == at->end || (line.line == last.line && line.file == last.file) ||
		    (!line.line && !last.line))
			continue;
		last = line;
		RT_TRY(RT_VECTOR_PUSH(&list, at->start));
		RT_TRY(push_text(batch, line.file, &list));
		RT_TRY(RT_VECTOR_PUSH(&list, line.line));
	}
	return keep_words(batch, &list, &out->n_lines, &out->lines);
}

static struct rt_error *find_lines(struct rt_jit_batch *batch, struct rt_site_table *sites,
				   const struct rt_jit_entry *head, struct rt_bytes map,
				   Rt__Compilation *out)
{
	RT_LOCK(&sites->lock);
	RT_CLEANUP(rt_vector_free) rt_source_points points = {0};
	RT_TRY(rt_assemblies_find_points(&sites->assemblies, &sites->functions, sites->ring,
					 head->module, head->token, &points));
	return add_lines(batch, &points, map, out);
}

static struct rt_error *name_instantiation(struct rt_jit_batch *batch, struct rt_bytes names,
					   struct rt_bytes arguments, Rt__Compilation *out)
{
	char text[RT_MAX_NAME_BYTES];
	*(char *)mempcpy(text, arguments.at, MIN(arguments.left, sizeof(text) - 1)) = '\0';
	Rt__JitMethod spelled;
	RT_TRY(spell(batch, names, text, &spelled));
	out->instantiation = spelled.name;
	return NULL;
}

struct rt_error *rt_jit_batch_add(struct rt_jit_batch *batch, struct rt_site_table *sites,
				  struct rt_bytes entry)
{
	struct rt_jit_entry head = {0};
	struct rt_bytes start = rt_bytes_take(&entry, sizeof(head)), parts[RT_JIT_PART_COUNT];
	if (!start.failed)
		memcpy(&head, start.at, sizeof(head));
	for (size_t i = 0; i < RT_JIT_PART_COUNT; i++)
		parts[i] = rt_bytes_take(&entry, head.part_sizes[i]);
	struct rt_bytes names = take_strings(&parts[RT_JIT_NAMES], NAMES_OF_A_METHOD);
	if (entry.failed || names.failed) {
		batch->lost++;
		return NULL;
	}

	Rt__Compilation *made = allocate(batch, sizeof(*made));
	if (!made)
		return rt_error_no_memory();
	rt__compilation__init(made);
	made->start_ns = head.start_ns;
	made->duration_ns = head.duration_ns;
	made->address = head.address;
	made->il_size = head.il_size;
	made->tier = head.tier;
	made->origin = head.origin;
	made->has_probes = head.has_probes != 0;
	made->code.len = parts[RT_JIT_CODE].left;
	RT_TRY(keep(batch, parts[RT_JIT_CODE].at, made->code.len, (void *)&made->code.data));
	RT_TRY(number_method(batch, names, &made->method));
	if (parts[RT_JIT_TYPE_ARGUMENTS].left)
		RT_TRY(name_instantiation(batch, names, parts[RT_JIT_TYPE_ARGUMENTS], made));
	RT_TRY(add_decisions(batch, names, parts[RT_JIT_DECISIONS], made));
	RT_TRY(add_targets(batch, parts[RT_JIT_TARGETS], made));
	RT_TRY(find_lines(batch, sites, &head, parts[RT_JIT_MAP], made));
	return RT_VECTOR_PUSH(&batch->compilations, made);
}

struct rt_error *rt_jit_batch_write(struct rt_jit_batch *batch, struct rt_segment_writer *writer)
{
	Rt__Jit message = RT__JIT__INIT;
	message.n_texts = batch->texts.copies.count;
	message.texts = allocate(batch, message.n_texts * sizeof(*message.texts));
	if (!message.texts)
		return rt_error_no_memory();
	for (size_t i = 0; i < message.n_texts; i++)
		message.texts[i] = rt_text_field(batch->texts.copies.items[i].bytes);
	message.n_methods = batch->methods.count;
	message.methods = batch->methods.items;
	message.n_compilations = batch->compilations.count;
	message.compilations = batch->compilations.items;
	message.lost_compilations = batch->lost;
	struct rt_error *err = rt_segment_writer_jit(writer, &message);
	rt_jit_batch_clear(batch);
	return err;
}

void rt_jit_batch_clear(struct rt_jit_batch *batch)
{
	RT_VECTOR_EACH (memory, &batch->memory)
		free(*memory);
	rt_vector_free(&batch->memory);
	rt_vector_free(&batch->compilations);
	rt_vector_free(&batch->methods);
	rt_intern_pool_free(&batch->method_keys);
	rt_intern_pool_free(&batch->texts);
	if (batch->from_utf16)
		iconv_close(batch->from_utf16);
	*batch = (struct rt_jit_batch){0};
}
