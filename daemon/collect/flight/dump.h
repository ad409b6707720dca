/* Answers `ringtrace dump`. */
#pragma once

#include "collect/desk.h"

rt_inquiry_handler rt_answer_dump;
