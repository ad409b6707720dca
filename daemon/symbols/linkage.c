#include "symbols/linkage.h"

#include <string.h>

#include "base/vector.h"

static const struct suffix {
	const char *word;
	bool is_fragment;
} suffixes[] = {
	{"cold", true},		{"part", true},	    {"isra", false},   {"constprop", false},
	{"lto_priv", false},	{"llvm", false},    {"__uniq", false}, {"localalias", false},
	{"specialized", false}, {"argprom", false},
};

static const struct suffix *find_suffix(const char *word, size_t length)
{
	static const struct suffix number = {0};
	if (length && strspn(word, "0123456789") == length)
		return &number;
	for (size_t i = 0; i < RT_COUNT(suffixes); i++)
		if (strlen(suffixes[i].word) == length && !memcmp(suffixes[i].word, word, length))
			return &suffixes[i];
	return NULL;
}

struct rt_linkage rt_linkage_parse(const char *symbol)
{
	struct rt_linkage linkage = {.name = symbol, .length = strcspn(symbol, "@")};
	for (const char *dot; (dot = memrchr(symbol, '.', linkage.length)) && dot != symbol;) {
		size_t stem = dot - symbol;
		const struct suffix *suffix = find_suffix(dot + 1, linkage.length - stem - 1);
		if (!suffix)
			break;
		linkage.length = stem;
		linkage.is_fragment |= suffix->is_fragment;
	}
	return linkage;
}
