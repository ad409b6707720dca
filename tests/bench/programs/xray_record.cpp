// Runs XRay's flight recorder from start to exit, if XRAY_CONFIG holds its settings.
#include <cstdlib>

#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

static void write_log()
{
	if (__xray_log_finalize() != XRAY_LOG_FINALIZED ||
	    __xray_log_flushLog() != XRAY_LOG_FLUSHED)
		std::abort();
}

__attribute__((constructor)) static void start_recording()
{
	const char *config = std::getenv("XRAY_CONFIG");
	if (!config)
		return;
	if (__xray_log_select_mode("xray-fdr") != XRAY_REGISTRATION_OK ||
	    __xray_log_init_mode("xray-fdr", config) != XRAY_LOG_INITIALIZED ||
	    __xray_patch() != SUCCESS)
		std::abort();
	std::atexit(write_log);
}
