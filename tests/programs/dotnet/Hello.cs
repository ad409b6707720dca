// The least application, for tests of how one is started.
using System;

static class Hello
{
	static int Square(int side) => side * side;

	static int Main()
	{
		Console.WriteLine(Square(3) + Square(4));
		return 0;
	}
}
