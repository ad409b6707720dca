# shellcheck shell=bash disable=SC2016,SC2154 # Variables go between here, `run` and the page.
# Its blocks are the tests themselves.

# These kinds wait for no clock. A trace is searched for the host's name, and could hold a short one
# by chance.
unshare --uts sh -c 'hostname not-to-be-kept && exec "$0" kept hooks mixed' "$root/tests/kept/make"
grep -q '"Shop.Cart.Refuse"' kept/mixed.answers || fail 'tests/kept/make wrote no answers'
