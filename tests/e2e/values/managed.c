#include <stdlib.h>

#include "e2e/attach/attaching.h"
#include "e2e/values/shown.h"
#include "support/dotnet.h"

#define CHOICE RT_ARGV("--args", "Values.Take.*", "--args", "Values.Box<int>.Keep")

static const char *const *command_for(int version, const char *const *words)
{
	const char *assembly = rt_dotnet_compile(version, "Values", RT_ARGV("Values.cs"), NULL);
	return rt_test_join(RT_ARGV(rt_dotnet_host(version), assembly), words);
}

Test(managed, each_type_is_what_the_program_printed_however_it_is_compiled)
{
	RT_EACH_DOTNET (version) {
		for (int is_tiered = 0; is_tiered < 2; is_tiered++) {
			setenv("DOTNET_TieredCompilation", is_tiered ? "1" : "0", true);
			struct rt_recording run =
				rt_record(rt_test_join(CHOICE, is_tiered ? RT_TINY_RING : NULL),
					  command_for(version, NULL));
			cr_assert_eq(run.result.status, 0, "%s", run.result.err);
			RT_EXPECT_CONTAINS(run.result.out,
					   "Values.Take.Counts(number=2999) = -2999\n");
			RT_EXPECT_TEXT(rt_shown_calls(run.trace), run.result.out);
		}
	}
}

Test(managed, the_task_of_a_suspended_call_is_not_taken_for_the_next_calls_arguments)
{
	RT_EACH_DOTNET (version) {
		struct rt_recording run = rt_record(RT_ARGV("--args", "Values.Later.Take"),
						    command_for(version, RT_ARGV("suspend")));
		RT_EXPECT_TEXT(rt_shown_calls(run.trace),
			       "Values.Later.Take(number=10, text=\"a\", gate={...}) = ?\n"
			       "Values.Later.Take(number=20, text=\"b\", gate={...}) = ?\n"
			       "Values.Later.Take(number=30, text=\"c\", gate={...}) = {...}\n");
	}
}

Test(managed, only_an_attach_that_asks_for_them_has_them)
{
	RT_EACH_DOTNET (version) {
		struct rt_test_process *program =
			rt_start_waiting(command_for(version, RT_ARGV("wait")));
		for (int asks = 1; asks >= 0; asks--) {
			struct rt_attached attached =
				rt_attach(rt_test_pid(program),
					  RT_ARGV(asks ? "--args" : "--only", "Values.Take.Waits"));
			const char *printed = rt_have_it_call(program);
			RT_EXPECT_TEXT(rt_shown_calls(rt_detach(attached)), asks ? printed : "");
		}
		cr_expect_eq(rt_test_finish(program).status, 0);
	}
}
