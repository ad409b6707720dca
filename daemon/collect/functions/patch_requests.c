#include "collect/functions/patch_requests.h"

#include "collect/recording.h"

enum {
	MOST_OPEN_REQUESTS = 256
};

struct rt_open_patch_request {
	struct rt_recording_state *recording;
	int file, connection;
	pthread_t thread;
	_Atomic bool is_answered;
};

static void *serve(void *argument)
{
	struct rt_open_patch_request *request = argument;
	struct rt_recording_state *recording = request->recording;
	struct rt_error *err = recording->patcher.answer(recording->patcher.service, recording,
							 request->file, request->connection);
	if (err)
		recording->notice(recording->collector, err);
	request->is_answered = true;
	recording->wake(recording->collector);
	return NULL;
}

struct rt_error *rt_patch_requests_take(rt_patch_requests *requests,
					struct rt_recording_state *recording,
					struct rt_arrival *arrival)
{
	RT_TRY(rt_arrival_check(arrival));
	if (requests->count == MOST_OPEN_REQUESTS)
		return rt_error_new("more than %d ask at once", MOST_OPEN_REQUESTS);
	RT_TRY(RT_VECTOR_RESERVE(requests, requests->count + 1));
	RT_CLEANUP(rt_free) struct rt_open_patch_request *request = malloc(sizeof(*request));
	if (!request)
		return rt_error_no_memory();
	*request = (struct rt_open_patch_request){
		.recording = recording, .file = arrival->fd, .connection = arrival->connection};
	int code = pthread_create(&request->thread, NULL, serve, request);
	if (code)
		return rt_error_system(code, "cannot start a thread");
	arrival->fd = arrival->connection = -1;
	requests->items[requests->count++] = RT_TAKE(request);
	return NULL;
}

bool rt_patch_requests_tidy(rt_patch_requests *requests)
{
	for (size_t i = requests->count; i--;) {
		struct rt_open_patch_request *request = requests->items[i];
		if (!request->is_answered)
			continue;
		pthread_join(request->thread, NULL);
		close(request->file);
		close(request->connection);
		free(request);
		requests->items[i] = requests->items[--requests->count];
	}
	if (!requests->count)
		rt_vector_free(requests);
	return !requests->count;
}

bool rt_patch_requests_finish(rt_patch_requests *requests)
{
	RT_VECTOR_EACH (request, requests)
		shutdown((*request)->connection, SHUT_RDWR);
	return rt_patch_requests_tidy(requests);
}
