#include "e2e/dotnet/resident.h"

#include "support/files.h"

const char *rt_resident(int version)
{
	const char *directory = rt_copy_program(
		rt_dotnet_compile(version, "Resident", RT_ARGV("Resident.cs"), NULL));
	const char *hello = rt_hello(version);
	const char *pdb = rt_test_format("%.*spdb", (int)(strlen(hello) - strlen("dll")), hello);
	rt_test_output(RT_ARGV("cp", hello, pdb, directory));
	return rt_test_format("%s/Resident.dll", directory);
}

struct rt_test_process *rt_start_resident_by(const char *const *command)
{
	struct rt_test_process *resident = rt_test_start(command);
	RT_EXPECT_TEXT(rt_order(resident, "Ready"), "ready");
	return resident;
}

struct rt_test_process *rt_start_resident(int version)
{
	return rt_start_resident_by(RT_ARGV(rt_dotnet_host(version), rt_resident(version)));
}

const char *rt_order(struct rt_test_process *resident, const char *method)
{
	rt_test_send(resident, rt_test_format("%s\n", method));
	return rt_test_read_line(resident);
}

void rt_end_resident(struct rt_test_process *resident)
{
	struct rt_test_result result = rt_test_finish(resident);
	cr_expect_eq(result.status, 0);
	RT_EXPECT_TEXT(result.err, "");
}
