#define FUNCTIONS 100000
#include "functions.inc"
