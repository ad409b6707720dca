// The compiler calls Prepare() from a global method, which belongs to the type <Module>.
using System.Runtime.CompilerServices;

static class Initializer
{
	[ModuleInitializer]
	internal static void Prepare() { }

	static void Main() { }
}
