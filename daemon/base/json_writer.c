#include "base/json_writer.h"

#include "base/text.h"
#include "base/units.h"

static void begin_value(struct rt_json *json, const char *key)
{
	if (json->needs_comma)
		fputc(',', json->out);
	json->needs_comma = true;
	if (key) {
		fputc('"', json->out);
		fputs(key, json->out);
		fputs("\":", json->out);
	}
}

void rt_json_open(struct rt_json *json, const char *key, char bracket)
{
	begin_value(json, key);
	/* A line for each row, for the sake of head, grep and diff. */
	if (!key && json->depth && !json->is_one_line)
		fputc('\n', json->out);
	fputc(bracket, json->out);
	json->depth++;
	json->needs_comma = false;
}

void rt_json_close(struct rt_json *json, char bracket)
{
	fputc(bracket, json->out);
	json->needs_comma = true;
	if (--json->depth == 0)
		fputc('\n', json->out);
}

void rt_json_string(struct rt_json *json, const char *key, const char *text)
{
	if (!text) {
		rt_json_null(json, key);
		return;
	}
	begin_value(json, key);
	rt_write_json_string(json->out, text);
}

void rt_json_literal(struct rt_json *json, const char *key, const char *text)
{
	begin_value(json, key);
	fputs(text, json->out);
}

void rt_json_count(struct rt_json *json, const char *key, uint64_t count)
{
	rt_json_literal(json, key, rt_format_fixed(count, 0).text);
}

void rt_json_count_if(struct rt_json *json, const char *key, bool is_known, uint64_t count)
{
	if (is_known)
		rt_json_count(json, key, count);
	else
		rt_json_null(json, key);
}

void rt_json_number(struct rt_json *json, const char *key, double number, int decimals)
{
	begin_value(json, key);
	fprintf(json->out, "%.*f", decimals, number);
}

void rt_json_bool(struct rt_json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void rt_json_null(struct rt_json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->out);
}
