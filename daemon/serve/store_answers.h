/* The requests that read and remove stored traces, and the one for the state of the service. */
#pragma once

#include "serve/requests.h"

rt_request_handler rt_answer_list, rt_answer_files, rt_answer_read, rt_answer_remove,
	rt_answer_stop, rt_answer_inquire, rt_answer_status;
