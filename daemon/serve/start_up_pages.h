#pragma once

/*
 * Gives back the memory that only the start needed: the free heap, and the libraries' tables of
 * symbols and relocations, which the loader has read. A page that is wanted again comes back.
 */
void rt_release_start_up_pages(void);
