#include "collect/roster/intake.h"

#include <criterion/criterion.h>
#include <unistd.h>

#include "base/fd_passing.h"

enum {
	FILE_LIMIT = 512,
	GREETINGS = 60
};

static void greet(const struct rt_door *door)
{
	struct sockaddr_un address;
	const socklen_t length = rt_socket_address(door->name, &address);
	const int connection = socket(AF_UNIX, SOCK_STREAM, 0);
	cr_assert_eq(connect(connection, (struct sockaddr *)&address, length), 0);
	const struct rt_greeting greeting = {.magic = RT_HANDSHAKE_MAGIC};
	cr_assert_gt(rt_send_with_fd(connection, &greeting, sizeof(greeting), STDERR_FILENO), 0);
	close(connection);
}

Test(intake, reading_ahead_loses_no_descriptor_and_leaves_some_to_act_with)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILE_LIMIT, limit.rlim_max}), 0);
	struct rt_door door;
	struct rt_intake intake;
	cr_assert_null(rt_door_open(&door));
	cr_assert_null(rt_intake_open(&intake, door.listener, getuid()));
	for (int i = 0; i < GREETINGS; i++)
		greet(&door);
	while (dup(STDERR_FILENO) < FILE_LIMIT - (GREETINGS / 2))
		;

	int whole = 0;
	for (bool arrived = true; arrived;) {
		struct rt_arrival arrival = {.fd = -1};
		cr_assert_null(rt_intake_next(&intake, &arrival, &arrived));
		int pair[2] = {-1, -1};
		whole += arrival.fd >= 0 && pipe(pair) == 0;
		close(pair[0]);
		close(pair[1]);
		close(arrival.fd);
	}
	rt_intake_close(&intake);
	rt_door_close(&door);
	cr_assert_eq(whole, GREETINGS, "%d", whole);
}
