# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_shop
cp "$root"/tests/programs/{plain.c,marks.h} .
cp plain.c app.c

# A shell would split the flags of a checkout whose path has a space.
"$root/tests/support/copy-build" "$(command -v ringtrace)" "$scratch/build" >/dev/null
PATH=$scratch/build/daemon/cli:$PATH
