#include "collect/functions/assemblies.h"

#include <errno.h>
#include <limits.h>

#include "collect/choice/muting.h"
#include "collect/ring_reader.h"
#include "proto/async.h"

RT_DEFINE_CLEANUP(struct rt_module_file, rt_module_file_release)

/* Packages often ship without PDBs, and a program may load dozens. Consumes `err`. */
static void report_missing_pdb(struct rt_assemblies *assemblies,
			       struct rt_recording_state *recording, struct rt_error *err)
{
	if (!assemblies->without_pdb++) {
		recording->notice(recording->collector, err);
		return;
	}
	rt_error_free(err);
	if (assemblies->without_pdb == 2)
		recording->notice(recording->collector,
				  rt_error_new("other assemblies have no PDB either"));
}

static struct rt_assembly *read_lines(struct rt_assemblies *assemblies,
				      struct rt_recording_state *recording,
				      const struct rt_ring_module *module, const char *path)
{
	RT_CLEANUP(rt_module_file_release_at)
	struct rt_module_file *file = rt_recording_find_file(recording, &module->file);
	RT_CLEANUP(rt_module_file_release_at)
	struct rt_module_file *pdb = rt_recording_find_file(recording, &module->pdb);
	struct rt_assembly_files files = {path, file ? file->fd : -1, pdb ? pdb->fd : -1, {0}};
	memcpy(files.mvid, module->mvid, sizeof(files.mvid));

	struct rt_assembly *lines = NULL;
	struct rt_error *err = rt_assembly_open(&files, &lines);
	if (err && rt_error_code(err) != ENOENT)
		recording->notice(recording->collector, err);
	else if (err && module->is_applications)
		report_missing_pdb(assemblies, recording, err);
	else /* .NET's own assemblies have none, and the user can do nothing about that. */
		rt_error_free(err);
	return lines;
}

static struct rt_error *find_assembly(struct rt_assemblies *assemblies,
				      struct rt_functions *functions, const struct rt_ring *ring,
				      uint32_t number, struct rt_known_assembly *out)
{
	*out = (struct rt_known_assembly){0};
	if (!number || number >= ring->geometry.modules)
		return NULL;
	while (assemblies->known.count <= number)
		RT_TRY(RT_VECTOR_PUSH(&assemblies->known, *out));
	struct rt_known_assembly *known = &assemblies->known.items[number];
	if (!known->id) {
		struct rt_ring_module module =
			*(volatile struct rt_ring_module *)&ring->modules[number];
		RT_CLEANUP(rt_free)
		char *path = rt_ring_copy_text(ring, &module.path, PATH_MAX, NULL);
		if (!path)
			return rt_error_no_memory();
		RT_TRY(rt_functions_add_assembly(functions, path, module.mvid, &known->id));
		known->lines = read_lines(assemblies, functions->recording, &module, path);
	}
	*out = *known;
	return NULL;
}

struct rt_error *rt_assemblies_add_method(struct rt_assemblies *assemblies,
					  struct rt_functions *functions,
					  const struct rt_ring *ring,
					  const struct rt_ring_site *site, uint32_t *id)
{
	struct rt_ring_site method = *(const volatile struct rt_ring_site *)site;
	struct rt_known_assembly assembly;
	RT_TRY(find_assembly(assemblies, functions, ring, method.function_module, &assembly));
	struct rt_source_line source = {.file = ""};
	struct rt_error *err = assembly.lines
				       ? rt_assembly_method_line(assembly.lines,
								 (uint32_t)method.function, &source)
				       : NULL;
	if (err) {
		functions->recording->notice(functions->recording->collector, err);
		source = (struct rt_source_line){.file = ""};
	}

	struct rt_symbol symbol = {.file = source.file, .line = source.line};
	RT_CLEANUP(rt_free) char *name = rt_ring_copy_texts(ring, &method.names, &symbol.signature);
	if (!name)
		return rt_error_no_memory();
	symbol.name = name;
	RT_TRY(rt_functions_add(
		functions,
		&(struct rt_known_function){.module = assembly.id,
					    .address = (uint32_t)method.function,
					    .async_kind = method.async_role
								  ? RT__ASYNC_KIND__ASYNC_METHOD
								  : RT__ASYNC_KIND__ASYNC_NONE},
		&symbol, id));
	uint32_t token =
		(uint32_t)(method.function >> (method.async_role ? RT_ASYNC_MACHINE_SHIFT : 0));
	return *id ? rt_mute_with_kin(functions, token, id) : NULL;
}

struct rt_error *rt_assemblies_find_points(struct rt_assemblies *assemblies,
					   struct rt_functions *functions,
					   const struct rt_ring *ring, uint32_t number,
					   uint32_t token, rt_source_points *out)
{
	struct rt_known_assembly assembly;
	RT_TRY(find_assembly(assemblies, functions, ring, number, &assembly));
	struct rt_error *err =
		assembly.lines ? rt_assembly_points(assembly.lines, token, out) : NULL;
	if (err) {
		functions->recording->notice(functions->recording->collector, err);
		out->count = 0;
	}
	return NULL;
}

struct rt_error *rt_assemblies_describe_place(struct rt_assemblies *assemblies,
					      struct rt_functions *functions,
					      const struct rt_ring *ring,
					      const struct rt_ring_site *site,
					      struct rt_stack_frame *out, char *texts[static 2])
{
	struct rt_known_assembly assembly;
	RT_TRY(find_assembly(assemblies, functions, ring, site->function_module, &assembly));
	texts[0] = rt_ring_copy_text(ring, &site->names, RT_MAX_NAME_BYTES, NULL);
	texts[1] = assembly.id ? rt_ring_copy_text(ring, &ring->modules[site->function_module].path,
						   PATH_MAX, NULL)
			       : strdup("");
	if (!texts[0] || !texts[1])
		return rt_error_no_memory();
	*out = (struct rt_stack_frame){.name = texts[0],
				       .module = basename(texts[1]),
				       .file = "",
				       .il_offset = (uint32_t)(site->function >> 32),
				       .is_managed = true};
	struct rt_error *err =
		rt_assembly_place_frame(assembly.lines, (uint32_t)site->function, out);
	if (err)
		functions->recording->notice(functions->recording->collector, err);
	return NULL;
}

void rt_assemblies_destroy(struct rt_assemblies *assemblies)
{
	RT_VECTOR_EACH (known, &assemblies->known)
		rt_assembly_close(known->lines);
	rt_vector_free(&assemblies->known);
}
