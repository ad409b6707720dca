// Makes a single-file program with the bundler that `dotnet publish` uses, which offline could not
// be made to compress.
// Usage: HOST_MODEL_DLL HOST OUTPUT OPTIONS [FILE PATH_IN_BUNDLE]...
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using Microsoft.NET.HostModel.Bundle;

static class Bundle
{
    static void Main(string[] args)
    {
        AssemblyLoadContext.Default.LoadFromAssemblyPath(args[0]);
        Generate(args[1], args[2], args[3], args[4..]);
    }

    // Compiled only after the bundler's assembly is loaded.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Generate(string host, string output, string options, string[] files)
    {
        string name = Path.GetFileName(output);
        List<FileSpec> specs = [new(host, name)];
        specs.AddRange(files.Chunk(2).Select(pair => new FileSpec(pair[0], pair[1])));
        Bundler bundler = new(name, Path.GetDirectoryName(output),
            Enum.Parse<BundleOptions>(options), targetFrameworkVersion: Environment.Version);
        bundler.GenerateBundle(specs);
    }
}
