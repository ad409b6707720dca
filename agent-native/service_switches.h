/* A service has no `record` to open the events of proto/switches.h, so its first process does. */
#pragma once

/* Call it once the process has greeted. It keeps no descriptor, and maps nothing. */
void rt_service_send_switches(void);
