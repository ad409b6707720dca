/* Answers the agents that ask how to patch a module: see proto/stubs.h. */
#pragma once

#include "collect/functions/patch_requests.h"
#include "instrument/patch/choice.h"

/* Zero it. It must outlive its collector. */
struct rt_patch_service {
	/* Planning takes all the cores anyway. */
	pthread_mutex_t lock;
	rt_patch_choices choices;
};

struct rt_patcher rt_patch_service_patcher(struct rt_patch_service *service);
void rt_patch_service_free(struct rt_patch_service *service);
