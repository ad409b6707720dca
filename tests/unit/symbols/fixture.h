/* Builds programs in the test's own directory, and opens them. All lives until the test ends. */
#pragma once

#include "support/text.h"
#include "symbols/image.h"

/* Runs shell in the test's directory; $P is their sources' folder. Gives its stdout. */
const char *rt_fixture_shell(const char *format, ...) RT_PRINTF(1);

/* The caller closes the image. `name` is a file in the test's directory. */
struct rt_image *rt_fixture_open(const char *name);

/* The address that nm gives for a symbol. */
uint64_t rt_fixture_address(const char *file, const char *symbol);

struct rt_symbol rt_fixture_symbol(struct rt_image *image, uint64_t address);
struct rt_hook_site rt_fixture_hook_site(struct rt_image *image, struct rt_hook_call call);
