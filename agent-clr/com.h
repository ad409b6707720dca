/*
 * The parts of the runtime's interfaces that the agent uses. An interface is a pointer to a table
 * of functions; each function here stands at its slot in corprof.idl or cor.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uchar.h>

#include "agent-clr/il/body.h"

/* Negative for a failure. */
typedef int32_t rt_hresult;
#define RT_S_OK 0
#define RT_E_NOTIMPL ((rt_hresult)0x80004001)
#define RT_E_NOINTERFACE ((rt_hresult)0x80004002)
#define RT_E_OUTOFMEMORY ((rt_hresult)0x8007000e)
#define RT_CLASS_E_CLASSNOTAVAILABLE ((rt_hresult)0x80040111)
#define RT_E_UNSUPPORTED_CALL_SEQUENCE ((rt_hresult)0x80131363)
/* The runtime unloads the profiler, and logs no error. */
#define RT_E_CANCEL_ACTIVATION ((rt_hresult)0x80131375)

struct rt_guid {
	uint32_t first;
	uint16_t second, third;
	uint8_t rest[8];
};

/* The runtime's ids. It reuses them once their assembly has been unloaded. */
typedef uintptr_t rt_module_id, rt_function_id, rt_class_id, rt_object_id;

/* A metadata token is a table in its top byte, and a row that counts from 1. */
enum {
	RT_TOKEN_ROW = 0x00ffffff,
	RT_TOKEN_TYPE_REF = 0x01000000,
	RT_TOKEN_TYPE_DEF = 0x02000000,
	RT_TOKEN_FIELD = 0x04000000,
	RT_TOKEN_METHOD = 0x06000000,
	RT_TOKEN_MEMBER_REF = 0x0a000000,
	RT_TOKEN_TYPE_SPEC = 0x1b000000,
	RT_TOKEN_METHOD_SPEC = 0x2b000000,
	RT_TOKEN_ASSEMBLY = 0x20000000,
	RT_TOKEN_ASSEMBLY_REF = 0x23000000,
};

enum {
	RT_MONITOR_MODULE_LOADS = 0x4,
	RT_MONITOR_JIT_COMPILATION = 0x20,
	RT_MONITOR_EXCEPTIONS = 0x40,
	RT_MONITOR_SUSPENDS = 0x10000,
	RT_MONITOR_CACHE_SEARCHES = 0x20000,
	RT_ENABLE_REJIT = 0x40000,
	RT_ENABLE_STACK_SNAPSHOT = 0x10000000,
};

enum {
	RT_MODULE_ON_DISK = 0x1,
	RT_MODULE_READY_TO_RUN = 0x2,
	RT_MODULE_DYNAMIC = 0x4,
	RT_MODULE_COLLECTIBLE = 0x8,
	RT_MODULE_FLAT_LAYOUT = 0x20,
};

/* A member of a union that is laid over a table of functions. */
#define RT_SLOT(index, result, name, ...)                  \
	struct {                                           \
		void *before_##name[index];                \
		result (*name)(void *self, ##__VA_ARGS__); \
	}

#define RT_CALL(object, method, ...) ((object)->slots->method(object, ##__VA_ARGS__))

struct rt_unknown {
	const union {
		rt_hresult (*QueryInterface)(void *self, const struct rt_guid *iid, void *out);
		RT_SLOT(2, uint32_t, Release);
	} *slots;
};

/* Takes any interface, or NULL. */
static inline void rt_release(void *object)
{
	if (object)
		RT_CALL((struct rt_unknown *)object, Release);
}

/* IMethodMalloc */
struct rt_body_allocator {
	const union {
		RT_SLOT(3, void *, Alloc, uint32_t size);
	} *slots;
};

struct rt_method_ref {
	rt_module_id module;
	uint32_t token;
};

/* ICorProfilerMethodEnum */
struct rt_method_list {
	const union {
		RT_SLOT(7, rt_hresult, Next, uint32_t room, struct rt_method_ref *methods,
			uint32_t *count);
	} *slots;
};

/* ICorProfilerModuleEnum; and ICorProfilerThreadEnum, which has the same form. */
struct rt_module_list {
	const union {
		RT_SLOT(7, rt_hresult, Next, uint32_t room, rt_module_id *modules, uint32_t *count);
	} *slots;
};

/* ICorProfilerFunctionControl */
struct rt_function_control {
	const union {
		RT_SLOT(4, rt_hresult, SetILFunctionBody, uint32_t size, const uint8_t *body);
		RT_SLOT(5, rt_hresult, SetILInstrumentedCodeMap, uint32_t count,
			struct rt_il_map_entry *map);
	} *slots;
};

/* StackSnapshotCallback. `function` is 0 for a run of native frames. */
typedef rt_hresult rt_frame_visitor(rt_function_id function, uintptr_t code, uintptr_t frame_info,
				    uint32_t context_size, const uint8_t *context, void *argument);

/* COR_DEBUG_IL_TO_NATIVE_MAP */
struct rt_native_range {
	uint32_t il_offset, start, end;
};

/* COR_PRF_CODE_INFO */
struct rt_code_part {
	uintptr_t start;
	size_t size;
};

/* COR_PRF_EVENTPIPE_PROVIDER_CONFIG */
struct rt_event_provider {
	const char16_t *name;
	uint64_t keywords;
	uint32_t level;
	const char16_t *filter;
};

/* ICorProfilerInfo12 */
struct rt_profiler_info {
	const union {
		RT_SLOT(3, rt_hresult, GetClassFromObject, rt_object_id object, rt_class_id *type);
		RT_SLOT(11, rt_hresult, IsArrayClass, rt_class_id type, uint32_t *element_kind,
			rt_class_id *element, uint32_t *rank);
		RT_SLOT(12, rt_hresult, GetThreadInfo, uintptr_t thread, uint32_t *tid);
		RT_SLOT(15, rt_hresult, GetFunctionInfo, rt_function_id function, rt_class_id *type,
			rt_module_id *module, uint32_t *token);
		RT_SLOT(21, rt_hresult, GetModuleMetaData, rt_module_id module, uint32_t open_flags,
			const struct rt_guid *iid, void *out);
		RT_SLOT(22, rt_hresult, GetILFunctionBody, rt_module_id module, uint32_t token,
			const uint8_t **body, uint32_t *size);
		RT_SLOT(23, rt_hresult, GetILFunctionBodyAllocator, rt_module_id module,
			struct rt_body_allocator **allocator);
		RT_SLOT(24, rt_hresult, SetILFunctionBody, rt_module_id module, uint32_t token,
			const uint8_t *body);
		RT_SLOT(29, rt_hresult, SetILInstrumentedCodeMap, rt_function_id function,
			int32_t is_first_compilation, uint32_t count, struct rt_il_map_entry *map);
		RT_SLOT(36, rt_hresult, DoStackSnapshot, uintptr_t thread, rt_frame_visitor *visit,
			uint32_t flags, void *argument, const uint8_t *seed, uint32_t seed_size);
		RT_SLOT(38, rt_hresult, GetFunctionInfo2, rt_function_id function, uintptr_t frame,
			rt_class_id *type, rt_module_id *module, uint32_t *token, uint32_t room,
			uint32_t *count, rt_class_id *arguments);
		RT_SLOT(41, rt_hresult, GetClassIDInfo2, rt_class_id type, rt_module_id *module,
			uint32_t *token, rt_class_id *parent, uint32_t room, uint32_t *count,
			rt_class_id *arguments);
		RT_SLOT(66, rt_hresult, EnumModules, struct rt_module_list **out);
		RT_SLOT(67, rt_hresult, GetRuntimeInformation, uint16_t *instance, uint32_t *kind,
			uint16_t *major, uint16_t *minor, uint16_t *build, uint16_t *patch,
			uint32_t room, uint32_t *length, char16_t *version);
		RT_SLOT(70, rt_hresult, GetModuleInfo2, rt_module_id module, const uint8_t **base,
			uint32_t room, uint32_t *length, char16_t *path, uintptr_t *assembly,
			uint32_t *flags);
		RT_SLOT(71, rt_hresult, EnumThreads, struct rt_module_list **out);
		RT_SLOT(74, rt_hresult, RequestRevert, uint32_t count, rt_module_id *modules,
			uint32_t *tokens, rt_hresult *results);
		RT_SLOT(82, rt_hresult, SetEventMask2, uint32_t events, uint32_t high_events);
		RT_SLOT(83, rt_hresult, EnumNgenModuleMethodsInliningThisMethod,
			rt_module_id inliners, rt_module_id module, uint32_t token,
			int32_t *is_incomplete, struct rt_method_list **out);
		RT_SLOT(84, rt_hresult, ApplyMetaData, rt_module_id module);
		RT_SLOT(88, rt_hresult, GetFunctionFromIP3, uintptr_t code,
			rt_function_id *function, uintptr_t *version);
		RT_SLOT(90, rt_hresult, GetNativeCodeStartAddresses, rt_function_id function,
			uintptr_t version, uint32_t room, uint32_t *count, uintptr_t *starts);
		RT_SLOT(91, rt_hresult, GetILToNativeMapping3, uintptr_t start, uint32_t room,
			uint32_t *count, struct rt_native_range *map);
		RT_SLOT(92, rt_hresult, GetCodeInfo4, uintptr_t start, uint32_t room,
			uint32_t *count, struct rt_code_part *parts);
		RT_SLOT(96, rt_hresult, RequestReJITWithInliners, uint32_t flags, uint32_t count,
			rt_module_id *modules, uint32_t *tokens);
		RT_SLOT(97, rt_hresult, SuspendRuntime);
		RT_SLOT(98, rt_hresult, ResumeRuntime);
		RT_SLOT(101, rt_hresult, EventPipeStartSession, uint32_t count,
			const struct rt_event_provider *providers, int32_t wants_rundown,
			uint64_t *session);
		RT_SLOT(103, rt_hresult, EventPipeStopSession, uint64_t session);
	} *slots;
};

/* IMetaDataImport2 */
struct rt_import {
	const union {
		RT_SLOT(3, void, CloseEnum, void *cursor);
		RT_SLOT(4, rt_hresult, CountEnum, void *cursor, uint32_t *count);
		RT_SLOT(9, rt_hresult, FindTypeDefByName, const char16_t *name, uint32_t enclosing,
			uint32_t *type);
		RT_SLOT(10, rt_hresult, GetScopeProps, char16_t *name, uint32_t room,
			uint32_t *length, uint8_t *mvid);
		RT_SLOT(12, rt_hresult, GetTypeDefProps, uint32_t type, char16_t *name,
			uint32_t room, uint32_t *length, uint32_t *flags, uint32_t *base);
		RT_SLOT(14, rt_hresult, GetTypeRefProps, uint32_t type, uint32_t *scope,
			char16_t *name, uint32_t room, uint32_t *length);
		RT_SLOT(18, rt_hresult, EnumMethods, void **cursor, uint32_t type,
			uint32_t *methods, uint32_t room, uint32_t *count);
		RT_SLOT(20, rt_hresult, EnumFields, void **cursor, uint32_t type, uint32_t *fields,
			uint32_t room, uint32_t *count);
		RT_SLOT(30, rt_hresult, GetMethodProps, uint32_t method, uint32_t *type,
			char16_t *name, uint32_t room, uint32_t *length, uint32_t *flags,
			const uint8_t **signature, uint32_t *signature_size, uint32_t *address,
			uint32_t *implementation_flags);
		RT_SLOT(31, rt_hresult, GetMemberRefProps, uint32_t member, uint32_t *type,
			char16_t *name, uint32_t room, uint32_t *length, const uint8_t **signature,
			uint32_t *signature_size);
		RT_SLOT(41, rt_hresult, GetSigFromToken, uint32_t token, const uint8_t **signature,
			uint32_t *size);
		RT_SLOT(44, rt_hresult, GetTypeSpecFromToken, uint32_t token,
			const uint8_t **signature, uint32_t *size);
		RT_SLOT(52, rt_hresult, GetParamForMethodIndex, uint32_t method, uint32_t position,
			uint32_t *parameter);
		RT_SLOT(57, rt_hresult, GetFieldProps, uint32_t field, uint32_t *type,
			char16_t *name, uint32_t room, uint32_t *length, uint32_t *flags,
			const uint8_t **signature, uint32_t *signature_size,
			uint32_t *constant_kind, const void **constant, uint32_t *constant_length);
		RT_SLOT(59, rt_hresult, GetParamProps, uint32_t parameter, uint32_t *method,
			uint32_t *position, char16_t *name, uint32_t room, uint32_t *length,
			uint32_t *flags, uint32_t *default_kind, const void **default_value,
			uint32_t *default_length);
		RT_SLOT(60, rt_hresult, GetCustomAttributeByName, uint32_t owner,
			const char16_t *name, const void **data, uint32_t *size);
		RT_SLOT(61, int32_t, IsValidToken, uint32_t token);
		RT_SLOT(62, rt_hresult, GetNestedClassProps, uint32_t type, uint32_t *enclosing);
		RT_SLOT(65, rt_hresult, EnumGenericParams, void **cursor, uint32_t owner,
			uint32_t *parameters, uint32_t room, uint32_t *count);
		RT_SLOT(66, rt_hresult, GetGenericParamProps, uint32_t parameter,
			uint32_t *position, uint32_t *flags, uint32_t *owner, uint32_t *reserved,
			char16_t *name, uint32_t room, uint32_t *length);
		RT_SLOT(67, rt_hresult, GetMethodSpecProps, uint32_t token, uint32_t *method,
			const uint8_t **signature, uint32_t *size);
	} *slots;
};

/* IMetaDataEmit */
struct rt_emit {
	const union {
		RT_SLOT(12, rt_hresult, DefineTypeRefByName, uint32_t scope, const char16_t *name,
			uint32_t *type);
		RT_SLOT(14, rt_hresult, DefineMemberRef, uint32_t type, const char16_t *name,
			const uint8_t *signature, uint32_t size, uint32_t *member);
		RT_SLOT(23, rt_hresult, GetTokenFromSig, const uint8_t *signature, uint32_t size,
			uint32_t *token);
		RT_SLOT(26, rt_hresult, GetTokenFromTypeSpec, const uint8_t *signature,
			uint32_t size, uint32_t *token);
		RT_SLOT(48, rt_hresult, SetMethodImplFlags, uint32_t method, uint32_t flags);
	} *slots;
};

/* IMetaDataDispenser */
struct rt_dispenser {
	const union {
		RT_SLOT(5, rt_hresult, OpenScopeOnMemory, const uint8_t *metadata, uint32_t size,
			uint32_t open_flags, const struct rt_guid *iid, void *out);
	} *slots;
};

/* ASSEMBLYMETADATA */
struct rt_assembly_version {
	uint16_t major, minor, build, revision;
	struct {
		void *items;
		uint32_t count;
	} locale, processors, systems;
};

/* IMetaDataAssemblyImport */
struct rt_assembly_import {
	const union {
		RT_SLOT(3, rt_hresult, GetAssemblyProps, uint32_t assembly, const uint8_t **key,
			uint32_t *key_size, uint32_t *hash_kind, char16_t *name, uint32_t room,
			uint32_t *length, struct rt_assembly_version *version, uint32_t *flags);
		RT_SLOT(4, rt_hresult, GetAssemblyRefProps, uint32_t reference, const uint8_t **key,
			uint32_t *key_size, char16_t *name, uint32_t room, uint32_t *length,
			struct rt_assembly_version *version, const void **hash, uint32_t *hash_size,
			uint32_t *flags);
	} *slots;
};

/* IMetaDataAssemblyEmit */
struct rt_assembly_emit {
	const union {
		RT_SLOT(4, rt_hresult, DefineAssemblyRef, const uint8_t *key, uint32_t key_size,
			const char16_t *name, const struct rt_assembly_version *version,
			const void *hash, uint32_t hash_size, uint32_t flags, uint32_t *reference);
	} *slots;
};
