/* Runs aarch64 programs, and the aarch64 ringtrace, under qemu-user. */
#pragma once

#include "e2e/harness/recording.h"
#include "e2e/harness/toolchain.h"

/* One compiler at one level of optimization, for each of the two processors. */
struct rt_twins {
	struct rt_toolchain aarch64, x86_64;
};

/* Ends with a row that has no name. The first is for tests of what no compiler has a say in. */
extern const struct rt_twins rt_twins[];

#define RT_EACH_TWINS(twins) \
	for (const struct rt_twins *(twins) = rt_twins; (twins)->aarch64.name; (twins)++)

/* The command that runs an aarch64 one. */
const char *const *rt_emulated(const char *const *command);
const char *const *rt_emulated_ringtrace(const char *const *arguments);

/* As rt_record(), with both ringtrace and `command` for aarch64. Nothing may be lost. */
struct rt_recording rt_record_emulated(const char *const *options, const char *const *command);
