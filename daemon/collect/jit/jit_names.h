/* Turns the names in the runtime's events into those of docs/dotnet.md. All texts are UTF-8. */
#pragma once

#include <stdio.h>

struct rt_runtime_names {
	/* As "Shop.Box`1+Lid[System.Int32]", "Open", and "instance void  (int32,bool)". */
	const char *type, *name, *signature;
};

/* "Shop.Box<int>.Lid.Open". `type_arguments` are the method's own, spelled already, or "". */
void rt_write_jit_name(FILE *out, const struct rt_runtime_names *method,
		       const char *type_arguments);

/* "(int, bool)" */
void rt_write_jit_parameters(FILE *out, const struct rt_runtime_names *method);
