# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_shop
cp "$root"/tests/programs/{plain.c,marks.h} .
cp plain.c app.c
