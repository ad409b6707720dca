/* The limit on a name that the .NET agent builds. */
#include "agent-clr/names/text.h"
#include "support/text.h"

Test(limits, a_managed_name_past_the_limit_ends_in_dots_after_a_whole_character)
{
	struct rt_text name;
	rt_text_cut(&name, 0);
	const char *start = rt_test_format("%04091d", 0);
	rt_text_add(&name, start);
	rt_text_add(&name, "éé");
	RT_EXPECT_TEXT(name.bytes + 4091, "éé");
	rt_text_add(&name, ".Get");
	rt_text_add(&name, "<int>");
	RT_EXPECT_TEXT(name.bytes + 4090, "0....");
	cr_expect_eq(name.length, strlen(name.bytes));
}
