#include "serve/wire/live.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "instrument/procfs.h"
#include "instrument/recorder_search.h"
#include "serve/wire/client.h"

void rt_live_close(struct rt_live *live)
{
	rt_close_fd(&live->fd);
}

/* `member` is the name of the answer's that is expected. */
static struct rt_error *receive(const struct rt_live *live, const char *member, Rt__Answer **answer)
{
	struct rt_error *err = rt_line_receive(live->fd, &rt__answer__descriptor,
					       RT_MAX_ANSWER_BYTES, (void *)answer);
	if (err && rt_error_code(err) == ECONNRESET) {
		rt_error_free(err);
		return rt_error_coded(ECONNRESET, "the recording has ended");
	}
	if (err)
		return rt_error_wrap(err, "the recording does not answer");
	if ((*answer)->kind_case == RT__ANSWER__KIND_FAILURE)
		return rt_error_new("%s", (*answer)->failure);
	const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(
		&rt__answer__descriptor, (*answer)->kind_case);
	return field && strcmp(field->name, member) == 0
		       ? NULL
		       : rt_error_new("the recording answered something that it was not asked");
}

static const char *member_of(const ProtobufCMessageDescriptor *type, unsigned kind)
{
	return protobuf_c_message_descriptor_get_field(type, kind)->name;
}

struct rt_error *rt_live_ask(const struct rt_live *live, const Rt__Inquiry *inquiry,
			     Rt__Answer **answer)
{
	/* A recording that hangs up says why first, and that is still to be read. */
	struct rt_error *err = rt_line_send(live->fd, &inquiry->base);
	if (err && rt_error_code(err) != ECONNRESET)
		return err;
	rt_error_free(err);
	return receive(live, member_of(&rt__inquiry__descriptor, inquiry->kind_case), answer);
}

struct rt_error *rt_live_next(const struct rt_live *live, Rt__Answer **answer)
{
	const char *member = member_of(&rt__answer__descriptor, (*answer)->kind_case);
	rt_wire_free((void *)answer);
	*answer = NULL;
	return receive(live, member, answer);
}

struct rt_error *rt_live_has_process(const struct rt_live *live, pid_t pid, bool *out)
{
	Rt__PresenceInquiry presence = RT__PRESENCE_INQUIRY__INIT;
	presence.pid = pid;
	RT_CLEANUP(rt_wire_free) Rt__Answer *answer = NULL;
	RT_TRY(rt_live_ask(live, RT_INQUIRY(PRESENCE, presence, &presence), &answer));
	*out = answer->presence->is_recorded;
	return NULL;
}

static struct rt_error *open_by_id(const char *id, struct rt_live *live)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(NULL, &client));
	Rt__InquireRequest request = RT__INQUIRE_REQUEST__INIT;
	request.id = (char *)id;
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	RT_TRY(rt_client_call(client, RT_REQUEST(INQUIRE, inquire, &request), &response));
	live->fd = rt_client_take_socket(client);
	snprintf(live->id, sizeof(live->id), "%s", id);
	return NULL;
}

static struct rt_error *open_if_it_records(const char *id, pid_t pid, struct rt_live *out)
{
	RT_CLEANUP(rt_live_close) struct rt_live live = {.fd = -1};
	RT_TRY(open_by_id(id, &live));
	bool is_recorded = false;
	RT_TRY(rt_live_has_process(&live, pid, &is_recorded));
	if (is_recorded) {
		*out = live;
		live.fd = -1;
	}
	return NULL;
}

static struct rt_error *list_running(Rt__Response **response)
{
	RT_CLEANUP(rt_client_close_at) struct rt_client *client = NULL;
	RT_TRY(rt_client_open(NULL, &client));
	Rt__StatusRequest status = RT__STATUS_REQUEST__INIT;
	return rt_client_call(client, RT_REQUEST(STATUS, status, &status), response);
}

/* The collectors are asked, as the daemon does not know the processes of a command. */
static struct rt_error *search_daemon(pid_t pid, struct rt_live *live)
{
	RT_CLEANUP(rt_wire_free) Rt__Response *response = NULL;
	struct rt_error *err = list_running(&response);
	for (size_t i = err ? 0 : response->status->n_recordings; i && live->fd < 0; i--) {
		const Rt__StoredTrace *trace = response->status->recordings[i - 1]->trace;
		/* It may be another's, or have ended meanwhile. */
		rt_error_free(trace ? open_if_it_records(trace->id, pid, live) : NULL);
	}
	if (live->fd >= 0)
		return NULL;
	struct rt_error *absent =
		rt_error_coded(ENOENT, "no recording of yours has process %d", pid);
	if (err)
		absent = rt_error_advise(absent, "%s", rt_error_message(err));
	rt_error_free(err);
	return absent;
}

struct rt_error *rt_live_open(const char *name, struct rt_live *live)
{
	if (rt_is_trace_id(name))
		return open_by_id(name, live);
	pid_t pid = 0;
	rt_error_free(rt_parse_pid(name, &pid));
	if (!pid)
		return rt_error_coded(
			EINVAL,
			"'%s' is neither a PID, such as 4242, nor an ID, such as " RT_EXAMPLE_ID,
			name);
	RT_TRY(rt_connect_to_recorder(pid, &live->fd));
	return live->fd >= 0 ? NULL : search_daemon(pid, live);
}
