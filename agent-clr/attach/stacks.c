#include "agent-clr/attach/stacks.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "agent-clr/attach/session.h"
#include "agent-clr/attach/suspension.h"
#include "agent-clr/runtime.h"
#include "agent-clr/stacks/places.h"
#include "agent-clr/stacks/walk.h"
#include "proto/control.h"

struct placed_frame {
	struct rt_walked_frame walked;
	uint32_t tid, depth;
};

struct survey {
	struct placed_frame *frames;
	size_t count, room;
	bool lacked_memory;
	struct rt_walk walk;
	struct rt_describer describer;
};

/* The innermost frame may have been stopped between any two instructions. */
static bool is_at_call(const struct rt_walked_frame *frame, size_t depth)
{
	return depth || ((const uintptr_t *)frame->stack_pointer)[-1] == frame->code;
}

/* A thread that the runtime cannot walk is left to the client, which finds how far it gets. */
static bool add_thread(void *context, uintptr_t thread, uint32_t tid)
{
	struct survey *survey = context;
	struct rt_walk *walk = &survey->walk;
	walk->count = 0;
	rt_walk_thread(walk, thread);
	if (survey->count + walk->count > survey->room) {
		survey->room = 2 * (survey->count + walk->count);
		struct placed_frame *frames =
			reallocarray(survey->frames, survey->room, sizeof(*frames));
		survey->lacked_memory = !frames;
		if (!frames)
			return false;
		survey->frames = frames;
	}
	for (uint32_t depth = 0; depth < walk->count; depth++) {
		struct rt_walked_frame frame = walk->frames[depth];
		frame.code -= is_at_call(&frame, depth);
		survey->frames[survey->count++] = (struct placed_frame){frame, tid, depth};
	}
	return true;
}

/* Gives the end of the texts. */
static const char *describe(struct survey *survey, const struct rt_walked_frame *frame,
			    struct rt_control_frame *out)
{
	out->token = 0;
	if (!frame->function)
		return out->texts;
	struct rt_code_place place;
	rt_describe_code(&survey->describer, frame->function, frame->code, &place);
	out->token = place.token;
	out->il_offset = place.il_offset;
	memcpy(out->mvid, place.mvid, sizeof(out->mvid));
	return stpcpy(stpcpy(out->texts, place.name.bytes) + 1,
		      place.assembly ? place.assembly->path : "") +
	       1;
}

static int compare_code(const void *first, const void *second)
{
	const struct placed_frame *a = first, *b = second;
	return (a->walked.code > b->walked.code) - (a->walked.code < b->walked.code);
}

static void send_frames(struct survey *survey, int client)
{
	if (survey->count)
		qsort(survey->frames, survey->count, sizeof(*survey->frames), compare_code);
	struct rt_control_frame message = {0};
	const char *end = message.texts;
	for (size_t i = 0; i < survey->count; i++) {
		const struct placed_frame *frame = &survey->frames[i];
		if (frame->walked.code != message.code)
			end = describe(survey, &frame->walked, &message);
		message.tid = frame->tid;
		message.depth = frame->depth;
		message.code = frame->walked.code;
		message.stack_pointer = frame->walked.stack_pointer;
		message.frame_pointer = frame->walked.frame_pointer;
		if (send(client, &message, end - (char *)&message, MSG_NOSIGNAL) < 0)
			return;
	}
	message.tid = 0;
	send(client, &message, offsetof(struct rt_control_frame, texts), MSG_NOSIGNAL);
}

static void serve_suspended(int client, void (*conclude)(int error))
{
	struct survey survey = {.walk.keeps_native_runs = true};
	int error = 0;
	if (!rt_visit_managed_threads(add_thread, &survey))
		error = survey.lacked_memory ? ENOMEM : EAGAIN;
	conclude(error);
	/* Meanwhile the client copies the native frames, which so belong to the same moment. */
	bool is_in_time = !error && poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1,
					 RT_MOST_HOLD_MS) > 0;
	rt_resume_runtime();
	if (is_in_time)
		send_frames(&survey, client);
	free(survey.frames);
	free(survey.walk.frames);
	rt_describer_free(&survey.describer);
}

void rt_stacks_serve(int client, void (*conclude)(int error))
{
	if (!rt_session_pin_runtime()) {
		conclude(EAGAIN);
		return;
	}
	if (rt_suspend_runtime())
		serve_suspended(client, conclude);
	else
		conclude(EAGAIN);
	rt_session_unpin_runtime();
}
