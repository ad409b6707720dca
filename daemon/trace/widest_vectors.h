/* Marks a function whose loops the compiler turns into vector code. */
#pragma once

/* SSE2 is three times as slow at these loops. ThreadSanitizer cannot run the choice between them.
 */
#if defined __x86_64__ && !defined __SANITIZE_THREAD__
#define RT_WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define RT_WIDEST_VECTORS
#endif
