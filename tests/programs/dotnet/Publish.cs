// usage: Publish HOST DIRECTORY NAME [BUNDLE-DIRECTORY]
// Makes the executable DIRECTORY/NAME for NAME.dll, as the SDK does. With BUNDLE-DIRECTORY, also
// makes a single file there that holds the assemblies and settings of DIRECTORY.
using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.NET.HostModel.AppHost;
using Microsoft.NET.HostModel.Bundle;

string directory = args[1], name = args[2];
HostWriter.CreateAppHost(args[0], Path.Join(directory, name), $"{name}.dll");
if (args.Length > 3) {
	var bundler = new Bundler(name, args[3], BundleOptions.None, OSPlatform.Linux,
		RuntimeInformation.OSArchitecture, Environment.Version, appAssemblyName: name);
	bundler.GenerateBundle(Directory.GetFiles(directory)
		.Select(path => new FileSpec(path, Path.GetFileName(path))).ToList());
}
