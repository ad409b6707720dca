// Writes the public key of the framework's System.Memory to the file that the argument names.
using System.IO;
using System.Reflection;

File.WriteAllBytes(args[0], Assembly.Load("System.Memory").GetName().GetPublicKey());
