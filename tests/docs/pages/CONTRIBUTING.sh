# shellcheck shell=bash
# Its commands are the tests themselves.
