#include "trace/signature.h"

#include <string.h>

#include "base/cleanup.h"
#include "trace/read/frame_reader.h"
#include "trace/write/segment_writer.h"

#define SIZE(bytes) (1U << (bytes))
#define INTEGER_SIZES (SIZE(1) | SIZE(2) | SIZE(4) | SIZE(8) | SIZE(16))

static const uint32_t sizes_by_kind[RT_VALUE_KINDS] = {
	[RT_VALUE_SIGNED] = INTEGER_SIZES,
	[RT_VALUE_UNSIGNED] = INTEGER_SIZES,
	[RT_VALUE_FLOAT] = SIZE(4) | SIZE(8) | SIZE(10),
	[RT_VALUE_BOOLEAN] = SIZE(1),
	[RT_VALUE_CHARACTER] = SIZE(1) | SIZE(2),
	[RT_VALUE_POINTER] = SIZE(8),
	[RT_VALUE_STRING] = SIZE(8),
	[RT_VALUE_MANAGED_STRING] = SIZE(0),
	[RT_VALUE_OBJECT] = SIZE(1),
};

void rt_signature_free(struct rt_signature *signature)
{
	for (size_t part = 0; part < RT_VALUE_PARTS; part++) {
		RT_VECTOR_EACH (parameter, &signature->parts[part]) {
			RT_VECTOR_EACH (enumerator, &parameter->enumerators)
				free(enumerator->name);
			rt_vector_free(&parameter->enumerators);
			free(parameter->name);
			free(parameter->type);
		}
		rt_vector_free(&signature->parts[part]);
	}
}

static char *copy_of(ProtobufCBinaryData text)
{
	return strndup(text.len ? (const char *)text.data : "", text.len);
}

static struct rt_error *add_parameter(rt_parameters *list, ProtobufCBinaryData name,
				      ProtobufCBinaryData type, uint32_t kind, uint64_t size)
{
	bool fits = kind < RT_VALUE_KINDS && size <= RT_MAX_VALUE_BYTES &&
		    sizes_by_kind[kind] & SIZE(size);
	RT_TRY(RT_VECTOR_RESERVE(list, list->count + 1));
	struct rt_parameter *added = &list->items[list->count++];
	*added = (struct rt_parameter){.name = copy_of(name),
				       .type = copy_of(type),
				       .kind = fits ? kind : RT_VALUE_OPAQUE,
				       .size = fits ? size : 0};
	return added->name && added->type ? NULL : rt_error_no_memory();
}

struct rt_error *rt_parameters_add(rt_parameters *list, const char *name, const char *type,
				   uint32_t kind, uint64_t size)
{
	return add_parameter(list, rt_text_field(name), rt_text_field(type), kind, size);
}

static struct rt_error *add_enumerator(rt_parameters *list, ProtobufCBinaryData name,
				       uint64_t value)
{
	struct rt_parameter *last = &list->items[list->count - 1];
	if (last->enumerators.count == RT_MAX_ENUMERATORS)
		return NULL;
	RT_TRY(RT_VECTOR_RESERVE(&last->enumerators, last->enumerators.count + 1));
	char *copy = copy_of(name);
	last->enumerators.items[last->enumerators.count++] = (struct rt_enumerator){value, copy};
	return copy ? NULL : rt_error_no_memory();
}

struct rt_error *rt_parameters_add_enumerator(rt_parameters *list, const char *name, uint64_t value)
{
	return add_enumerator(list, rt_text_field(name), value);
}

/* The parts of a message, which borrow the signature's texts. */
struct draft {
	RT_VECTOR(Rt__Parameter) parameters;
	RT_VECTOR(Rt__Parameter *) pointers;
	RT_VECTOR(ProtobufCBinaryData) names;
	rt_numbers values;
};

static void draft_free(struct draft *draft)
{
	rt_vector_free(&draft->parameters);
	rt_vector_free(&draft->pointers);
	rt_vector_free(&draft->names);
	rt_vector_free(&draft->values);
}

static struct rt_error *add_to_draft(struct draft *draft, const struct rt_parameter *parameter)
{
	Rt__Parameter message = RT__PARAMETER__INIT;
	message.name = rt_text_field(parameter->name);
	message.type = rt_text_field(parameter->type);
	message.kind = parameter->kind;
	message.size = parameter->size;
	message.n_enumerator_names = message.n_enumerator_values = parameter->enumerators.count;
	RT_VECTOR_EACH (enumerator, &parameter->enumerators) {
		RT_TRY(RT_VECTOR_PUSH(&draft->names, rt_text_field(enumerator->name)));
		RT_TRY(RT_VECTOR_PUSH(&draft->values, enumerator->value));
	}
	return RT_VECTOR_PUSH(&draft->parameters, message);
}

struct rt_error *rt_signature_write(const struct rt_signature *signature, uint32_t function,
				    struct rt_segment_writer *writer)
{
	RT_CLEANUP(draft_free) struct draft draft = {0};
	for (size_t part = 0; part < RT_VALUE_PARTS; part++) {
		RT_VECTOR_EACH (parameter, &signature->parts[part])
			RT_TRY(add_to_draft(&draft, parameter));
	}
	size_t enumerators = 0;
	RT_VECTOR_EACH (parameter, &draft.parameters) {
		if (parameter->n_enumerator_names) {
			parameter->enumerator_names = draft.names.items + enumerators;
			parameter->enumerator_values = draft.values.items + enumerators;
		}
		enumerators += parameter->n_enumerator_names;
		RT_TRY(RT_VECTOR_PUSH(&draft.pointers, parameter));
	}
	Rt__Signature message = RT__SIGNATURE__INIT;
	message.function = function;
	message.parameters = draft.pointers.items;
	message.n_parameters = signature->parts[RT_ARGUMENTS].count;
	if (draft.parameters.count > message.n_parameters)
		message.result = &draft.parameters.items[message.n_parameters];
	return rt_segment_writer_define(writer, RT__MESSAGE_TYPE__MESSAGE_SIGNATURE, &message.base);
}

static struct rt_error *read_parameter(const Rt__Parameter *message, rt_parameters *list)
{
	if (message->n_enumerator_names != message->n_enumerator_values)
		return rt_error_damaged();
	RT_TRY(add_parameter(list, message->name, message->type, message->kind, message->size));
	for (size_t i = 0; i < message->n_enumerator_names; i++)
		RT_TRY(add_enumerator(list, message->enumerator_names[i],
				      message->enumerator_values[i]));
	return NULL;
}

struct rt_error *rt_signature_read(const Rt__Signature *message, struct rt_signature *out)
{
	if (message->n_parameters > RT_MAX_PARAMETERS)
		return rt_error_damaged();
	for (size_t i = 0; i < message->n_parameters; i++)
		RT_TRY(read_parameter(message->parameters[i], &out->parts[RT_ARGUMENTS]));
	return message->result ? read_parameter(message->result, &out->parts[RT_RESULT]) : NULL;
}
