/* A C++20 coroutine. */
#include <coroutine>

#include "scenario.h"

static void *suspended;

struct Pause {
	UNHOOKED bool await_ready() noexcept
	{
		return false;
	}
	template <typename Handle> UNHOOKED void await_suspend(Handle handle) noexcept
	{
		suspended = handle.address();
	}
	UNHOOKED void await_resume() noexcept
	{
	}
};

struct Task {
	struct promise_type {
		UNHOOKED Task get_return_object()
		{
			return {};
		}
		UNHOOKED Pause initial_suspend()
		{
			return {};
		}
		UNHOOKED Pause final_suspend() noexcept
		{
			return {};
		}
		UNHOOKED void return_void()
		{
		}
		UNHOOKED void unhandled_exception()
		{
		}
	};
};

LEAF(first)
LEAF(second)
LEAF(between)

CALLED Task steps(void)
{
	first();
	co_await Pause{};
	second();
}

CALLED void resume(void)
{
	__builtin_coro_resume(suspended);
}

CALLED void *adopter(void *unused)
{
	resume();
	return unused;
}

SCENARIO(resumes)
{
	steps();
	resume();
	between();
	run_thread(adopter);
}
