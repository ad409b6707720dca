# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_server server
run_until 'ringtrace dump'
await ringtrace dump $! -o first.trace
run_until 'ringtrace top'
test -s just-now.trace/recording
start_server
