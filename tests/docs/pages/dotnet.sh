# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.
make_shop
run_until 'ringtrace jit --asm'
expect_last_output 'inlined +Shop.Cart.Cost'
