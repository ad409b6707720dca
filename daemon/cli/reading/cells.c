#include "cli/reading/cells.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

void rt_print_cell(const char *text, int width)
{
	for (int spaces = MAX(width - (int)strlen(text), 1); spaces; spaces--)
		putchar_unlocked(' ');
	fputs(text, stdout);
}

struct rt_figure rt_format_marked_time(const char *mark, uint64_t ns)
{
	struct rt_figure cell;
	char *end = stpcpy(stpcpy(cell.text, mark), rt_format_duration((double)ns).text);
	/* "s" is padded, so that the digits line up with those of "ms". */
	if (end[-2] == ' ')
		stpcpy(end, " ");
	return cell;
}

struct rt_figure rt_format_estimate(struct rt_estimate estimate)
{
	return rt_format_marked_time(estimate.below_error ? "~" : "", estimate.ns);
}

struct rt_figure rt_format_time_cell(const char *mark, uint64_t ns)
{
	struct rt_figure figure = rt_format_marked_time(mark, ns), cell;
	int spaces = MAX(RT_TIME_WIDTH - (int)strlen(figure.text), 1);
	stpcpy((char *)memset(cell.text, ' ', spaces) + spaces, figure.text);
	return cell;
}

void rt_print_estimate(struct rt_estimate estimate)
{
	rt_print_cell(rt_format_estimate(estimate).text, RT_TIME_WIDTH);
}

void rt_print_change(double ns)
{
	putchar(' ');
	fputs(rt_format_time_cell(ns < 0 ? "-" : "+", (uint64_t)rint(fabs(ns))).text, stdout);
}

void rt_print_estimate_legend(void)
{
	puts("\n~ is smaller than the error of taking out the tracer's own cost.");
}
