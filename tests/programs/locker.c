/* Holds an fcntl lock on a program's file, and says whether it still does. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "scenario.h"

enum {
	HELD = 700
};

UNHOOKED static void take_lock(void)
{
	REQUIRE(dup2(open(arguments[0], O_RDONLY), HELD) == HELD);
	REQUIRE(fcntl(HELD, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
}

SCENARIO(tells)
{
	struct flock lock = {.l_type = F_WRLCK};
	REQUIRE(fcntl(HELD, F_OFD_GETLK, &lock) == 0);
	puts(lock.l_type == F_UNLCK ? "lost" : "held");
}

SCENARIO(spawns)
{
	take_lock();
	char *words[] = {arguments[0], "tells", NULL};
	REQUIRE(posix_spawn(NULL, *words, NULL, NULL, words, environ) == 0 && wait(NULL) > 0);
}

SCENARIO(execs)
{
	take_lock();
	execl(arguments[0], arguments[0], "tells", NULL);
}

SCENARIO(waits)
{
	take_lock();
	meet_test("locked");
	tells();
	meet_test("told");
}
