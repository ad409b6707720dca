/* The two forms of `ringtrace jit`'s answer. With `with_code`, each version is disassembled. */
#pragma once

#include "analyze/jit/jit_view.h"

RT_MUST_CHECK struct rt_error *rt_print_jit_text(const struct rt_jit_view *view, bool with_code);
RT_MUST_CHECK struct rt_error *rt_print_jit_json(const struct rt_jit_view *view, bool with_code);
