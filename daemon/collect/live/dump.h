/* Answers `ringtrace dump`. */
#pragma once

#include "collect/live/desk.h"

rt_inquiry_handler rt_answer_dump;
