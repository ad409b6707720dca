# The programs that the manual's commands name.
# shellcheck shell=bash disable=SC2034,SC2154 # Variables go between here, `run` and the page.

# $1 is the program to make, and the rest are flags.
make_server() {
	gcc -O2 -g "$root/tests/programs/planted.c" -o "$@"
}

start_server() {
	./server lock again >served &
	pid=$!
	await test -s served
}

use_dotnet() {
	export PATH=$RT_DOTNET_ROOT_10:$PATH
}

make_shop() {
	use_dotnet
	gcc -g -shared -fPIC "$root/deploy/demo/sort.c" -o libsort.so
	"$root/deploy/compile-csharp" 10 Shop.dll "$root/deploy/demo/Shop.cs" >/dev/null
}
