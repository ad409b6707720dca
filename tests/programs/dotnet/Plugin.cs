// Compiled twice, into assemblies that differ only in their names.
#if SECOND
namespace Second;
#else
namespace First;
#endif

public class Plugin
{
	static int Step(int number) => number + 1;
	public static int Run() => Step(1);
}
