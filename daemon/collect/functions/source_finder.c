#include "collect/functions/source_finder.h"

#include "base/cleanup.h"

/* False if there is none. The table holds the file. */
static bool peek_next(struct rt_source_finder *finder, struct rt_module_file **file,
		      uint64_t *address)
{
	RT_LOCK(&finder->sites->lock);
	if (finder->done == finder->sites->functions.functions.count)
		return false;
	rt_functions_locate(&finder->sites->functions, (uint32_t)finder->done + 1, file, address);
	return true;
}

static struct rt_error *write_source(struct rt_source_finder *finder, struct rt_module_file *file,
				     uint64_t address)
{
	RT_LOCK(&file->source_lock);
	struct rt_symbol symbol;
	RT_TRY(rt_image_source(file->source_image, address, &symbol));
	if (!*symbol.file)
		return NULL;
	Rt__Source source = RT__SOURCE__INIT;
	source.function = (uint32_t)finder->done + 1;
	source.file = rt_text_field(symbol.file);
	source.line = symbol.line;
	return rt_segment_writer_define(finder->sites->functions.writer,
					RT__MESSAGE_TYPE__MESSAGE_SOURCE, &source.base);
}

static struct rt_error *find_all(struct rt_source_finder *finder)
{
	struct rt_module_file *file;
	for (uint64_t address; peek_next(finder, &file, &address); finder->done++) {
		if (file && file->source_image)
			RT_TRY(write_source(finder, file, address));
	}
	return NULL;
}

static void *run(void *argument)
{
	struct rt_source_finder *finder = argument;
	finder->failure = find_all(finder);
	finder->is_busy = false;
	return NULL;
}

struct rt_error *rt_source_finder_wait(struct rt_source_finder *finder)
{
	if (finder->has_thread)
		pthread_join(finder->thread, NULL);
	finder->has_thread = false;
	return RT_TAKE(finder->failure);
}

struct rt_error *rt_source_finder_start(struct rt_source_finder *finder,
					struct rt_site_table *sites)
{
	if (finder->is_busy)
		return NULL;
	RT_TRY(rt_source_finder_wait(finder));
	finder->sites = sites;
	if (!peek_next(finder, &(struct rt_module_file *){NULL}, &(uint64_t){0}))
		return NULL;
	finder->is_busy = true;
	/* Without a thread, it is tried again next time. */
	finder->has_thread = pthread_create(&finder->thread, NULL, run, finder) == 0;
	if (!finder->has_thread)
		finder->is_busy = false;
	return NULL;
}

struct rt_error *rt_source_finder_finish(struct rt_source_finder *finder,
					 struct rt_site_table *sites)
{
	RT_TRY(rt_source_finder_wait(finder));
	finder->sites = sites;
	return find_all(finder);
}
