#include "export/phrases.h"

struct rt_error *rt_phrases_init(struct rt_phrases *phrases, const struct rt_trace *trace,
				 size_t count, rt_phrase_writer *write)
{
	*phrases = (struct rt_phrases){trace, write, count,
				       calloc(count + 1, sizeof(*phrases->items))};
	return phrases->items ? NULL : rt_error_no_memory();
}

void rt_phrases_free(struct rt_phrases *phrases)
{
	for (size_t i = 0; phrases->items && i < phrases->count; i++)
		free(phrases->items[i].text);
	free(phrases->items);
}

void rt_phrases_make(struct rt_phrases *phrases, uint32_t subject)
{
	struct rt_phrase *phrase = &phrases->items[subject];
	FILE *stream = open_memstream(&phrase->text, &phrase->size);
	if (!stream)
		return;
	phrases->write(stream, phrases->trace, subject);
	bool failed = ferror(stream);
	if (fclose(stream) != 0 || failed)
		free(RT_TAKE(phrase->text));
}
