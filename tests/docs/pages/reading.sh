# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_server server
ringtrace record -- ./server miss
