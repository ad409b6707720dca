/* Follows an address of code from the instruction that takes it, a short way, to see its use. */
#pragma once

#include "instrument/plan/code.h"

enum rt_address_use {
	RT_ADDRESS_NOT_READ,
	RT_ADDRESS_READ,
	/* Another is subtracted from it, which gives the size of something that is to be read. */
	RT_ADDRESS_MEASURED,
};

/* The start of a function or of the file, or the end of a section of code. */
bool rt_is_landmark(const struct rt_code *code, uint64_t address);
bool rt_ends_code_section(const struct rt_binary *binary, uint64_t address);

/* The words through which the file calls memcpy and the like. */
RT_MUST_CHECK struct rt_error *rt_find_reading_imports(const struct rt_binary *binary,
						       rt_numbers *out);

/* All parts must have been swept. It changes nothing, so several threads can call it. */
enum rt_address_use rt_address_use_from(const struct rt_code *code,
					const rt_numbers *reading_imports,
					const struct rt_part *part,
					const struct rt_instruction *instruction);
