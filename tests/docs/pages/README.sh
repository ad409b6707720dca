# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
ln -s "$root"/{build,deploy} .
use_dotnet
export DESTDIR=$PWD/installed
run_until 'tests/run'
expect_last_output 'Shop.Cart.Compare'
expect_last_output ' duk_'
run_until
expect_last_output 'insert_last'
test -x "$(find installed -type f -path '*/bin/ringtrace')"

# CONTRIBUTING.md names it, but it needs the trace that this page has made.
"$root/docs/make-view-picture" view.png
[[ $(head -c 4 view.png) == ?PNG ]] || fail 'make-view-picture made no picture'
