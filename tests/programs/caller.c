/* Calls the daemon at RINGTRACE_SOCKET, as whichever user runs it. */
#include <sys/socket.h>
#include <sys/un.h>

#include "scenario.h"

UNHOOKED static void call_daemon(int fd)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", getenv("RINGTRACE_SOCKET"));
	REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
}

/* An inherited socket, which then stands for this user in the test's hands. */
SCENARIO(connects)
{
	call_daemon((int)number_argument(0));
}

/* Holds so many connections, each with half a request. */
SCENARIO(hoards)
{
	for (long left = number_argument(0); left > 0; left--) {
		int fd = socket(AF_UNIX, SOCK_STREAM, 0);
		call_daemon(fd);
		send(fd, "\x10\0\0\0\x08", 5, MSG_NOSIGNAL);
	}
	meet_test("waiting");
}
