// Reads the signatures of a large assembly until its input ends, and says if one changes.
using System;
using System.Linq;
using System.Reflection;
using System.Threading;

static class Reflecting
{
	const int FirstMethod = 0x06000001;

	static volatile bool isOver;

	static void Read()
	{
		Module module = typeof(System.Xml.XmlDocument).Module;
		byte[][] first = Enumerable.Range(FirstMethod, 5000).Select(module.ResolveSignature).ToArray();
		Console.WriteLine("busy");
		for (int i = 0; !isOver; i = (i + 1) % first.Length) {
			if (!module.ResolveSignature(FirstMethod + i).SequenceEqual(first[i]))
				Console.WriteLine("wrong");
		}
	}

	static void Main()
	{
		new Thread(Read).Start();
		Console.ReadLine();
		isOver = true;
	}
}
