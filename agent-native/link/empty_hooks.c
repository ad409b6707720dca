/* For code that calls _penter and _pexit, and was compiled without the header. */
#include "agent-native/link/ringtrace-hooks.h"
