/* Text about a function or a thread that is escaped once, and then copied for each of its calls. */
#pragma once

#include "export/buffer.h"

/* `subject` is a place in one of the trace's arrays, or a callee. */
typedef void rt_phrase_writer(FILE *out, const struct rt_trace *trace, uint32_t subject);

struct rt_phrases {
	const struct rt_trace *trace;
	rt_phrase_writer *write;
	size_t count;
	struct rt_phrase {
		char *text;
		size_t size;
	} *items;
};

/* For the subjects below `count`. Each is written at its first use. */
RT_MUST_CHECK struct rt_error *rt_phrases_init(struct rt_phrases *phrases,
					       const struct rt_trace *trace, size_t count,
					       rt_phrase_writer *write);
void rt_phrases_free(struct rt_phrases *phrases);

/* The slow half of rt_buffer_add_phrase(). Out of memory, it leaves the text NULL. */
void rt_phrases_make(struct rt_phrases *phrases, uint32_t subject);

RT_INLINE void rt_buffer_add_phrase(struct rt_buffer *buffer, struct rt_phrases *phrases,
				    uint32_t subject)
{
	const struct rt_phrase *phrase = &phrases->items[subject];
	if (RT_UNLIKELY(!phrase->text))
		rt_phrases_make(phrases, subject);
	if (phrase->text)
		rt_buffer_add(buffer, phrase->text, phrase->size);
	else
		buffer->lacked_memory = true;
}
