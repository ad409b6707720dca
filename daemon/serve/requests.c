#include "serve/requests.h"

#include <errno.h>

#include "base/vector.h"
#include "serve/recordings/start.h"
#include "serve/store_answers.h"

static rt_request_handler *const handlers[] = {
	[RT__REQUEST__KIND_LIST] = rt_answer_list,
	[RT__REQUEST__KIND_FILES] = rt_answer_files,
	[RT__REQUEST__KIND_READ] = rt_answer_read,
	[RT__REQUEST__KIND_REMOVE] = rt_answer_remove,
	[RT__REQUEST__KIND_STATUS] = rt_answer_status,
	[RT__REQUEST__KIND_BEGIN] = rt_answer_begin,
	[RT__REQUEST__KIND_STOP] = rt_answer_stop,
	[RT__REQUEST__KIND_INQUIRE] = rt_answer_inquire,
};

struct rt_error *rt_request_dispatch(const struct rt_exchange *exchange)
{
	const Rt__Request *request = exchange->request;
	if (request->version != RT__SERVICE_VERSION__SERVICE_VERSION_CURRENT)
		return rt_error_coded(EPROTONOSUPPORT,
				      "the request is of version %u, and ringtraced " RT_VERSION
				      " speaks version %d; upgrade the older end",
				      request->version,
				      RT__SERVICE_VERSION__SERVICE_VERSION_CURRENT);
	size_t kind = request->kind_case;
	if (kind >= RT_COUNT(handlers) || !handlers[kind])
		return rt_error_coded(EPROTONOSUPPORT, "ringtraced " RT_VERSION
						       " does not know this request; upgrade it");
	return handlers[kind](exchange);
}
