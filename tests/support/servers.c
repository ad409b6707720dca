#include "support/servers.h"

#include "support/command.h"

const char *rt_server_path(const char *file)
{
	const char *folder = rt_test_output(RT_ARGV(RT_CHECKOUT "/deploy/find-servers"));
	return rt_test_format("%.*s/%s", (int)strcspn(folder, "\n"), folder, file);
}
