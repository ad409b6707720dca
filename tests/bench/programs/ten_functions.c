#define FUNCTIONS 10
#include "functions.inc"
