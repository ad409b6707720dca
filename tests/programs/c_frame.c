/* A frame with no landing pad: no compiler runs its leave hook when an exception passes. */
void c_frame(void (*callback)(void))
{
	callback();
}
