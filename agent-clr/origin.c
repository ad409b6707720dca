#include "agent-clr/origin.h"

#include "agent-clr/views.h"

/* Where .NET is installed, with a slash at the end. Empty for a self-contained program. */
static struct rt_text root;

/* That of the first assembly from outside the framework, which is the program's entry. */
static _Atomic enum rt_origin process_origin = RT_ORIGIN_FRAMEWORK;

/* The core library is the first assembly of all. */
static void find_root(const char *core_library)
{
	const char *shared = strstr(core_library, "/shared/Microsoft.NETCore.App/");
	if (shared && !root.length)
		rt_text_add_part(&root, core_library, shared + 1 - core_library);
}

static bool is_installed_in(const char *path, const char *folder)
{
	return root.length && rt_starts_with(path, root.bytes) &&
	       rt_starts_with(path + root.length, folder);
}

static bool is_framework_key(const uint8_t *key, size_t size)
{
	/* The last bytes of each public key, with the token that it is known by. */
	static const uint8_t endings[][8] = {
		{0x04, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00}, /* b77a5c561934e089 */
		{0x6d, 0xc0, 0x93, 0x34, 0x4d, 0x5a, 0xd2, 0x93}, /* b03f5f7f11d50a3a */
		{0x1d, 0x05, 0xd9, 0xbe, 0xd2, 0x2b, 0x38, 0xcb}, /* cc7b13ffcd2ddd51 */
		{0x85, 0xb4, 0x30, 0x5c, 0x12, 0x3b, 0x37, 0xab}, /* 7cec85d7bea7798e */
		{0x07, 0x89, 0x1c, 0x9d, 0x87, 0x2a, 0xd2, 0xbb}, /* adb9793829ddae60 */
	};
	for (size_t i = 0; size >= sizeof(*endings) && i < sizeof(endings) / sizeof(*endings);
	     i++) {
		if (memcmp(key + size - sizeof(*endings), endings[i], sizeof(*endings)) == 0)
			return true;
	}
	return false;
}

static bool is_signed_as_framework(const struct rt_assembly *assembly)
{
	struct rt_assembly_import *import = rt_view_open(assembly, RT_VIEW_ASSEMBLY_IMPORT);
	const uint8_t *key;
	uint32_t size;
	bool is_signed = import &&
			 RT_CALL(import, GetAssemblyProps, RT_TOKEN_ASSEMBLY | 1, &key, &size, NULL,
				 NULL, 0, NULL, NULL, NULL) >= 0 &&
			 is_framework_key(key, size);
	rt_release(import);
	return is_signed;
}

enum rt_origin rt_origin_of(const struct rt_assembly *assembly)
{
	if (assembly->is_core_library)
		find_root(assembly->path);
	if (assembly->is_core_library || is_installed_in(assembly->path, "shared/"))
		return RT_ORIGIN_FRAMEWORK;

	enum rt_origin origin = RT_ORIGIN_APPLICATION;
	if (process_origin == RT_ORIGIN_SDK || is_installed_in(assembly->path, "sdk/"))
		origin = RT_ORIGIN_SDK;
	else if (!assembly->is_entry && is_signed_as_framework(assembly))
		return RT_ORIGIN_FRAMEWORK;
	enum rt_origin unknown = RT_ORIGIN_FRAMEWORK;
	atomic_compare_exchange_strong(&process_origin, &unknown, origin);
	return origin;
}

bool rt_origin_process_is_sdk(void)
{
	return process_origin == RT_ORIGIN_SDK;
}
