# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_server server
start_server
run_until 'ringtrace stacks'
expect_last_output 'lookup\(misses=1\)'
run_until
expect_last_output 'handle +at .*planted.c:[0-9]+'
