# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_server server
ringtrace record -- ./server
export PATH=$PATH:$PWD
printf '#!/bin/sh\nexec perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl\n' >flamegraph.pl
chmod +x flamegraph.pl
run_until
grep -q render flame.svg
test -s server.html

ringtrace export --to perfetto -o whole.pftrace
# shellcheck disable=SC2016 # The marks of a block.
query=$(sed -n '/^```sql/,/^```/{/^```/!p}' "$page")
node "$root/tests/browser/query_perfetto.js" "$("$root/deploy/find-perfetto")" "$query" \
	whole.pftrace | tee "$output"
expect_last_output 'lookup\W+(calls\W+)?20000\W'
