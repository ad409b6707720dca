#include "instrument/dotnet/dotnet.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "instrument/dotnet/dotnet_loading.h"
#include "instrument/namespaces.h"
#include "proto/control.h"
#include "proto/ring.h"

enum {
	OLDEST_MAJOR_VERSION = 8
};

static const char other_profiler[] =
	"another profiler is in the runtime's one slot; start the program without it";

static const char *obstacle_in(const struct rt_dotnet_process *process)
{
	if (process->major_version && process->major_version < OLDEST_MAJOR_VERSION)
		return "its .NET runtime is too old; run the program on .NET 8 or later";
	if (process->has_other_profiler)
		return other_profiler;
	if (process->has_profiling_off || !rt_dotnet_has_diagnostics(process))
		return "diagnostics are switched off, or their socket in TMPDIR is gone; start the "
		       "program without DOTNET_EnableDiagnostics=0 and its _IPC and _Profiler "
		       "forms";
	return NULL;
}

const char *rt_dotnet_obstacle(pid_t pid)
{
	struct rt_dotnet_process process;
	struct rt_error *err = rt_dotnet_process_read(pid, &process);
	const char *obstacle = err ? "what /proc has of it cannot be read; run ringtrace as root"
				   : obstacle_in(&process);
	rt_error_free(err);
	return obstacle;
}

static struct rt_error *connect_to_agent(const struct rt_dotnet_process *process, int *out)
{
	char name[NAME_MAX];
	snprintf(name, sizeof(name), RT_CONTROL_SOCKET_FORMAT, process->pid_space,
		 process->own_pid);
	return rt_dotnet_connect(process, name, SOCK_SEQPACKET, out);
}

/* Consumes the error if it only says that nobody listens. */
static bool is_unattended(struct rt_error *err)
{
	if (!err || (rt_error_code(err) != ENOENT && rt_error_code(err) != ECONNREFUSED))
		return false;
	rt_error_free(err);
	return true;
}

static struct rt_error *reach_agent(pid_t pid, const struct rt_recorder *recorder, int *out)
{
	struct rt_dotnet_process process;
	RT_TRY(rt_dotnet_process_read(pid, &process));
	struct rt_error *err = connect_to_agent(&process, out);
	if (!is_unattended(err))
		return err;
	const char *obstacle = obstacle_in(&process);
	if (obstacle)
		return rt_error_new("%s", obstacle);
	RT_TRY(rt_dotnet_load_agent(&process, recorder));
	err = connect_to_agent(&process, out);
	if (!is_unattended(err))
		return err;
	if (*process.agent)
		return rt_error_new("the agent's socket in '%s' is gone, or %s",
				    process.temporary_folder, other_profiler);
	return rt_error_new("%s", other_profiler);
}

static struct rt_error *explain(int error)
{
	switch (error) {
	case 0:
		return NULL;
	case EBUSY:
		return rt_error_coded(error, "another ringtrace is already recording it");
	case ENOTSUP:
		return rt_error_new("its .NET runtime refuses to recompile methods; start the "
				    "program without DOTNET_ProfAPI_RejitOnAttach=0");
	case EAGAIN:
		return rt_error_new("its .NET runtime is starting, ending or suspended; try again");
	case EINPROGRESS:
		return rt_error_new(
			"it has been loading an assembly for %d s, and .NET 8 can crash "
			"if methods are exchanged meanwhile; try again after that, which "
			"`ringtrace stacks` shows",
			RT_MOST_LOAD_SECONDS);
	case EPROTO:
		return rt_error_new("it holds the agent of another version of ringtrace; attach "
				    "with that version, or restart the program");
	default:
		return rt_error_system(error, "the agent could not start recording");
	}
}

static struct rt_error *give_order(int fd, struct rt_control_request *request,
				   rt_dotnet_name_visitor *visit, void *context,
				   const struct rt_recorder *recorder)
{
	request->version = RT_CONTROL_VERSION;
	if (send(fd, request, sizeof(*request), MSG_NOSIGNAL) < 0)
		return rt_error_system(errno, "the agent did not listen");
	for (;;) {
		struct rt_control_reply reply;
		ssize_t size = rt_dotnet_receive(fd, &reply, sizeof(reply), recorder);
		if (size <= (ssize_t)offsetof(struct rt_control_reply, name))
			return rt_error_system(errno, "the agent did not answer");
		reply.name[size - offsetof(struct rt_control_reply, name) - 1] = '\0';
		if (reply.kind == RT_REPLY_DONE || !visit)
			return explain(reply.error);
		RT_TRY(visit(context, reply.kind == RT_REMARK_MODULE_SEEN, reply.name));
	}
}

static struct rt_error *order_with_choice(pid_t pid, struct rt_control_request *request,
					  const char *choice, rt_dotnet_name_visitor *visit,
					  void *context, const struct rt_recorder *recorder)
{
	/* The chooser has refused a longer one. */
	strncpy(request->choice, choice, sizeof(request->choice) - 1);
	RT_CLEANUP(rt_close_fd) int fd = -1;
	return reach_agent(pid, recorder, &fd) ?: give_order(fd, request, visit, context, recorder);
}

struct rt_error *rt_dotnet_survey(pid_t pid, const char *choice, rt_dotnet_name_visitor *visit,
				  void *context)
{
	struct rt_control_request request = {.order = RT_ORDER_SURVEY};
	return order_with_choice(pid, &request, choice, visit, context, NULL);
}

struct rt_error *rt_dotnet_start(pid_t pid, struct rt_agent_settings settings,
				 const struct rt_recorder *recorder)
{
	struct rt_control_request request = {.order = RT_ORDER_START};
	settings.collector_uid = rt_uid_within(pid, settings.collector_uid);
	snprintf(request.socket_name, sizeof(request.socket_name), "%s", settings.socket_name);
	snprintf(request.settings, sizeof(request.settings), "%s",
		 rt_agent_settings_text(&settings).text);
	return order_with_choice(pid, &request, settings.choice, NULL, NULL, recorder);
}

struct rt_error *rt_dotnet_instrument(pid_t pid, const char *choice,
				      const struct rt_recorder *recorder)
{
	struct rt_control_request request = {.order = RT_ORDER_INSTRUMENT};
	return order_with_choice(pid, &request, choice, NULL, NULL, recorder);
}

struct rt_error *rt_dotnet_reach(pid_t pid, int *connection)
{
	return reach_agent(pid, NULL, connection);
}

struct rt_error *rt_dotnet_order(int connection, uint32_t order)
{
	return give_order(connection, &(struct rt_control_request){.order = order}, NULL, NULL,
			  NULL);
}

/* The collector has shut its door, so whatever asks for patches now is refused at once. */
static struct rt_error *settle(pid_t pid)
{
	struct rt_dotnet_process process;
	RT_CLEANUP(rt_close_fd) int fd = -1;
	RT_TRY(rt_dotnet_process_read(pid, &process));
	RT_TRY(connect_to_agent(&process, &fd));
	return rt_dotnet_order(fd, RT_ORDER_SETTLE);
}

void rt_dotnet_await_detach(pid_t pid)
{
	rt_error_free(settle(pid));
}
