# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_server server
make_server new-server -DRENDERING=3
start_server
run_until 'ringtrace record --flight'
expect_last_output 'The call was blocked'
expect_last_output 'compact > wait_for_disk'
kill "$pid"

run_until 'ringtrace record -o old'
expect_last_output corrupt_table

run_until 'ringtrace record -o build'
expect_last_output 'render.*\[slower\]'
expect_last_output '^a regression$'

cp "$root"/tests/programs/{planted.c,plain.c,marks.h} .
printf 'CFLAGS = -O2\nall: planted plain\n' >Makefile
run_until 'ringtraced'
expect_last_output '/cc1$'

export HOME=$PWD
run_until 'ringtrace record --daemon'
await ringtrace status
run_until 'ringtrace report'
id=$(awk 'END { print $1 }' "$output")
run_until
expect_last_output fetched
test -s server.trace/recording
