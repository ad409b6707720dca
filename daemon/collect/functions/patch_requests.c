#include "collect/functions/patch_requests.h"

#include <sys/param.h>

#include "collect/recording.h"

enum {
	MOST_SERVED = 256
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

static void drop(struct rt_patch_requests *requests, size_t place)
{
	struct rt_open_patch_request *request = requests->queue.items[place];
	close(request->file);
	close(request->connection);
	free(request);
	RT_VECTOR_REMOVE(&requests->queue, place, 1);
}

/* One that gets no thread waits for another's end, if there is one. */
static void serve_more(struct rt_patch_requests *requests)
{
	while (requests->served < MIN(requests->queue.count, MOST_SERVED)) {
		struct rt_open_patch_request *next = requests->queue.items[requests->served];
		int code = pthread_create(&next->thread, NULL, serve, next);
		if (!code) {
			requests->served++;
		} else if (requests->served) {
			return;
		} else {
			next->recording->notice(
				next->recording->collector,
				rt_error_system(code,
						"a module is not patched: cannot start a thread"));
			drop(requests, 0);
		}
	}
}

struct rt_error *rt_patch_requests_take(struct rt_patch_requests *requests,
					struct rt_recording_state *recording,
					struct rt_arrival *arrival)
{
	RT_TRY(rt_arrival_check(arrival));
	RT_TRY(RT_VECTOR_RESERVE(&requests->queue, requests->queue.count + 1));
	struct rt_open_patch_request *request = malloc(sizeof(*request));
	if (!request)
		return rt_error_no_memory();
	*request = (struct rt_open_patch_request){.recording = recording,
						  .file = rt_take_fd(&arrival->fd),
						  .connection = rt_take_fd(&arrival->connection)};
	requests->queue.items[requests->queue.count++] = request;
	serve_more(requests);
	return NULL;
}

bool rt_patch_requests_tidy(struct rt_patch_requests *requests)
{
	for (size_t i = requests->served; i--;) {
		if (requests->queue.items[i]->is_answered) {
			pthread_join(requests->queue.items[i]->thread, NULL);
			drop(requests, i);
			requests->served--;
		}
	}
	serve_more(requests);
	if (!requests->queue.count)
		rt_vector_free(&requests->queue);
	return !requests->queue.count;
}

bool rt_patch_requests_finish(struct rt_patch_requests *requests)
{
	while (requests->queue.count > requests->served)
		drop(requests, requests->queue.count - 1);
	RT_VECTOR_EACH (request, &requests->queue)
		shutdown((*request)->connection, SHUT_RDWR);
	return rt_patch_requests_tidy(requests);
}
