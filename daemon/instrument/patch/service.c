#include "instrument/patch/service.h"

#include "collect/live/line.h"
#include "collect/recording.h"
#include "instrument/patch/area.h"

enum {
	MOST_REMEMBERED_FILES = 512
};

RT_DEFINE_CLEANUP(struct rt_module_file, rt_module_file_release)

struct errand {
	struct rt_patch_service *service;
	struct rt_chooser *chooser;
	struct rt_recording_state *recording;
	struct rt_module_file *file;
	struct rt_patch_request request;
	bool is_whole;
};

/* Under the service's lock. */
static struct rt_error *find_choice(const struct errand *errand, const struct rt_patch_choice **out)
{
	rt_patch_choices *choices = &errand->service->choices;
	if (choices->count == MOST_REMEMBERED_FILES)
		rt_patch_choices_free(choices);
	struct rt_module_file *file = errand->file;
	RT_LOCK(&file->lock);
	const struct rt_patch_subject subject = {file->fd, file->path, file->image,
						 errand->recording->files.debug_opener,
						 errand->is_whole};
	return rt_patch_choose(&subject, errand->chooser, choices, out);
}

/* With `area`, fills that in for `address` too. */
static struct rt_error *make_offer(const struct errand *errand, struct rt_patch_offer *offer,
				   uint64_t address, struct rt_stub_area **area)
{
	RT_LOCK(&errand->service->lock);
	const struct rt_patch_choice *choice;
	RT_TRY(find_choice(errand, &choice));
	*offer = rt_area_offer(choice, errand->request.bias);
	return area && offer->size ? rt_area_fill(choice, &errand->request, address, area) : NULL;
}

/* An agent that hangs up has ended, or says why itself. */
static bool goes_through(struct rt_error *err)
{
	rt_error_free(err);
	return !err;
}

static struct rt_error *converse(const struct errand *errand, int connection)
{
	struct rt_patch_offer offer = {0}, again;
	struct rt_error *err = make_offer(errand, &offer, 0, NULL);
	/* Then the lack of hooks is not why there are no calls. */
	errand->recording->unprofiled += err || (errand->is_whole && !offer.size);
	uint64_t address;
	if (!goes_through(rt_line_write(connection, &offer, sizeof(offer))) || !offer.size ||
	    !goes_through(rt_line_read(connection, &address, sizeof(address))))
		return err;
	RT_CLEANUP(rt_free) struct rt_stub_area *area = NULL;
	RT_TRY(make_offer(errand, &again, address, &area));
	if (again.size == offer.size)
		rt_error_free(rt_line_write(connection, area, offer.size));
	return NULL;
}

static struct rt_error *answer(void *service, struct rt_recording_state *recording, int file_fd,
			       int connection)
{
	struct errand errand = {
		.service = service, .chooser = recording->chooser, .recording = recording};
	struct rt_patch_request *request = &errand.request;
	if (!goes_through(rt_line_read(connection, request, sizeof(*request))))
		return NULL;
	RT_CLEANUP(rt_module_file_release_at) struct rt_module_file *file = NULL;
	RT_TRY(rt_module_files_add(&recording->files, file_fd, &file));
	errand.file = file;

	/* Each process of a service may have a choice of its own. */
	RT_CLEANUP(rt_chooser_free_at) struct rt_chooser *own_chooser = NULL;
	RT_CLEANUP(rt_patch_service_free) struct rt_patch_service own_service = {0};
	request->choice[sizeof(request->choice) - 1] = '\0';
	if (*request->choice) {
		RT_TRY(rt_chooser_read(request->choice, &own_chooser));
		errand.chooser = own_chooser;
		errand.service = &own_service;
	}
	request->name[sizeof(request->name) - 1] = '\0';
	errand.is_whole = rt_patch_module_is_asked_for(errand.chooser, request->name,
						       request->has_hooks, request->is_in_dotnet);
	errand.is_whole |=
		rt_patch_module_is_asked_for(errand.chooser, file->path, request->has_hooks,
					     request->is_in_dotnet) ||
		(request->is_named && !rt_is_launcher(file->path));
	return converse(&errand, connection);
}

struct rt_patcher rt_patch_service_patcher(struct rt_patch_service *service)
{
	return (struct rt_patcher){.answer = answer, .service = service};
}

void rt_patch_service_free(struct rt_patch_service *service)
{
	rt_patch_choices_free(&service->choices);
}
