/* Runs a script with Duktape and prints its value. The script sees ARGUMENT as `argument`. */
#include <stdio.h>

#include <duktape.h>

static duk_ret_t run_script(duk_context *context, void *file)
{
	char chunk[4096];
	duk_idx_t chunks = 0;
	for (size_t size = sizeof(chunk); size == sizeof(chunk); chunks++) {
		size = fread(chunk, 1, sizeof(chunk), file);
		duk_require_stack(context, 1);
		duk_push_lstring(context, chunk, size);
	}
	if (ferror(file))
		return duk_generic_error(context, "cannot read the script");
	duk_concat(context, chunks);
	duk_eval(context);
	return 1;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs("usage: duk SCRIPT [ARGUMENT]\n", stderr);
		return 2;
	}
	FILE *file = fopen(argv[1], "re");
	if (!file) {
		perror(argv[1]);
		return 1;
	}
	duk_context *context = duk_create_heap_default();
	duk_push_string(context, argv[2]);
	duk_put_global_string(context, "argument");
	int failed = duk_safe_call(context, run_script, file, 0, 1);
	fprintf(failed ? stderr : stdout, "%s\n", duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
	fclose(file);
	return failed;
}
