// Prints what System.Reflection.Metadata finds in an assembly: its MVID and, if it has a PDB, each
// method's sequence points and where it begins. Given a directory, it names a ReadyToRun assembly
// under it that has an embedded PDB.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;

static class Oracle
{
    static void Main(string[] args)
    {
        using StreamWriter output = new(Console.OpenStandardOutput());
        if (Directory.Exists(args[0]))
            output.Write(Directory.EnumerateFiles(args[0], "*.dll", SearchOption.AllDirectories)
                .Order().First(IsReadyToRunWithPdb));
        else
            Describe(args[0], output);
    }

    static bool IsReadyToRunWithPdb(string path)
    {
        using PEReader image = new(File.OpenRead(path));
        return image.PEHeaders.CorHeader?.ManagedNativeHeaderDirectory.Size > 0
            && image.ReadDebugDirectory()
                .Any(entry => entry.Type == DebugDirectoryEntryType.EmbeddedPortablePdb);
    }

    static void Describe(string path, TextWriter output)
    {
        using PEReader image = new(File.OpenRead(path));
        MetadataReader metadata = image.GetMetadataReader();
        Guid mvid = metadata.GetGuid(metadata.GetModuleDefinition().Mvid);
        output.WriteLine(Convert.ToHexString(mvid.ToByteArray()));
        if (!image.TryOpenAssociatedPortablePdb(
                path, OpenIfPresent, out MetadataReaderProvider provider, out _))
            return;

        MetadataReader pdb = provider.GetMetadataReader();
        Dictionary<MethodDefinitionHandle, MethodDefinitionHandle> bodies = new();
        foreach (MethodDefinitionHandle method in metadata.MethodDefinitions)
            bodies[pdb.GetMethodDebugInformation(method).GetStateMachineKickoffMethod()] = method;
        foreach (MethodDefinitionHandle method in metadata.MethodDefinitions)
        {
            SequencePoint[] points = VisiblePoints(pdb, method);
            foreach (SequencePoint point in points)
                output.Write($"{point.Offset}={Place(pdb, point)} ");
            foreach (SequencePoint point in points.Where(each => each.Offset <= 20).TakeLast(1))
                output.Write($"[{point.StartLine}] ");
            output.WriteLine(VisiblePoints(pdb, bodies.GetValueOrDefault(method, method))
                .Select(point => Place(pdb, point)).FirstOrDefault(":0"));
        }
    }

    static Stream OpenIfPresent(string path) => File.Exists(path) ? File.OpenRead(path) : null;

    static SequencePoint[] VisiblePoints(MetadataReader pdb, MethodDefinitionHandle method) =>
        pdb.GetMethodDebugInformation(method).GetSequencePoints()
            .Where(point => !point.IsHidden).ToArray();

    static string Place(MetadataReader pdb, SequencePoint point) =>
        $"{pdb.GetString(pdb.GetDocument(point.Document).Name)}:{point.StartLine}";
}
