/* Real assemblies, and what System.Reflection.Metadata finds in them. */
#pragma once

#include <stdbool.h>

#include "support/dotnet.h"
#include "symbols/assembly.h"

struct rt_sample {
	/* As the runtime would name the assembly. */
	const char *path;
	/* The files to open, or NULL. */
	const char *file, *pdb;
	uint8_t mvid[16];
	/*
	 * A line for each method, in the order of their tokens: "OFFSET=FILE:LINE " for each
	 * sequence point, "[LINE] " for IL offset 20, and the "FILE:LINE" at which it begins.
	 */
	const char *lines;
	uint32_t method_count;
};

/* The assembly at `path`, with its PDB if one is beside it. */
struct rt_sample rt_sample_of(const char *path);

/* The program in tests/programs/dotnet/lines. */
struct rt_sample rt_sample_varied(int version, const char *optimize, const char *debug);

/* A ReadyToRun assembly of the SDK that has an embedded PDB. */
struct rt_sample rt_sample_ready_to_run(void);

/*
 * Makes the single-file program "app" in the scratch directory. `host` is "apphost" or
 * "singlefilehost", `options` are names of BundleOptions, and `files` are pairs of a file and its
 * path in the bundle.
 */
const char *rt_sample_bundle(int version, const char *host, const char *options,
			     const char *const *files);

/* What our reader finds: text like `lines`, or else the message of its first error. */
struct rt_answer {
	const char *text;
	bool failed;
	int code;
};

struct rt_answer rt_sample_read(const struct rt_sample *sample);

void rt_sample_expect_agreement(const struct rt_sample *sample);
