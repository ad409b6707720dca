// Writes every method body of the given assemblies and directories, each with what .NET's own
// readers make of it, for tests/unit/il/framework.c. All is in blobs that start with their size.
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.InteropServices;
using System.Text;

static class DumpBodies
{
    static readonly Dictionary<int, OpCode> Opcodes = typeof(OpCodes).GetFields()
        .Select(field => (OpCode)field.GetValue(null))
        .Where(opcode => opcode.OpCodeType != OpCodeType.Nternal)
        .ToDictionary(opcode => (int)(ushort)opcode.Value);

    static readonly BinaryWriter Output = new(new BufferedStream(Console.OpenStandardOutput()));

    static void Main(string[] paths)
    {
        WriteNumbers(Opcodes.SelectMany(pair => Describe(pair.Key, pair.Value)).ToList());
        foreach (string path in paths)
            foreach (string file in Directory.Exists(path)
                         ? Directory.GetFiles(path, "*.dll", SearchOption.AllDirectories)
                         : new[] { path })
                WriteAssembly(file);
        Output.Flush();
    }

    static void WriteBlob(ReadOnlySpan<byte> bytes)
    {
        Output.Write(bytes.Length);
        Output.Write(bytes);
    }

    static void WriteNumbers(List<int> numbers) =>
        WriteBlob(MemoryMarshal.AsBytes(CollectionsMarshal.AsSpan(numbers)));

    static int OperandSize(OpCode opcode) => opcode.OperandType switch
    {
        OperandType.InlineNone => 0,
        OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
        OperandType.InlineVar => 2,
        OperandType.InlineI8 or OperandType.InlineR => 8,
        _ => 4,
    };

    static bool Branches(OpCode opcode) =>
        opcode.OperandType is OperandType.InlineBrTarget or OperandType.ShortInlineBrTarget;

    static int[] Describe(int value, OpCode opcode)
    {
        bool stops = opcode.FlowControl is FlowControl.Branch or FlowControl.Return or FlowControl.Throw
                     || opcode == OpCodes.Jmp;
        int traits = (Branches(opcode) ? 1 : 0) | (stops ? 2 : 0)
                     | (opcode.OpCodeType == OpCodeType.Prefix ? 4 : 0);
        return new[] { value, opcode.Size, OperandSize(opcode), traits };
    }

    static void WriteAssembly(string path)
    {
        using PEReader file = new(File.OpenRead(path));
        MetadataReader metadata = file.GetMetadataReader();
        SignatureDecoder<bool, object> decoder = new(new IsVoid(), metadata, null);
        foreach (MethodDefinitionHandle handle in metadata.MethodDefinitions)
        {
            MethodDefinition method = metadata.GetMethodDefinition(handle);
            if (method.RelativeVirtualAddress == 0)
                continue;
            MethodBodyBlock body = file.GetMethodBody(method.RelativeVirtualAddress);
            BlobHandle locals = body.LocalSignature.IsNil
                ? default : metadata.GetStandaloneSignature(body.LocalSignature).Signature;
            BlobReader localsReader = metadata.GetBlobReader(locals);
            int localCount = locals.IsNil ? 0 : decoder.DecodeLocalSignature(ref localsReader).Length;
            (int start, int size) = FindReturnType(metadata.GetBlobReader(method.Signature), decoder);

            WriteBlob(Encoding.UTF8.GetBytes($"{path} {MetadataTokens.GetToken(handle):x}\0"));
            WriteBlob(file.GetSectionData(method.RelativeVirtualAddress).GetContent(0, body.Size).AsSpan());
            WriteNumbers(Outline(body));
            WriteBlob(metadata.GetBlobBytes(method.Signature));
            WriteBlob(metadata.GetBlobBytes(method.Signature).AsSpan(start, size));
            WriteBlob(metadata.GetBlobBytes(locals));
            Output.Write(localCount);
        }
    }

    static (int Start, int Size) FindReturnType(BlobReader reader, SignatureDecoder<bool, object> decoder)
    {
        if (reader.ReadSignatureHeader().IsGeneric)
            reader.ReadCompressedInteger();
        reader.ReadCompressedInteger();
        int start = reader.Offset;
        while (reader.ReadSignatureTypeCode()
               is SignatureTypeCode.RequiredModifier or SignatureTypeCode.OptionalModifier)
        {
            reader.ReadTypeHandle();
            start = reader.Offset;
        }
        reader.Offset = start;
        return (start, decoder.DecodeType(ref reader) ? 0 : reader.Offset - start);
    }

    // The header's fields, each instruction's offset with those of its targets, and the clauses.
    static List<int> Outline(MethodBodyBlock body)
    {
        List<int> outline = new()
        {
            body.MaxStack,
            body.LocalVariablesInitialized ? 1 : 0,
            body.LocalSignature.IsNil ? 0 : MetadataTokens.GetToken(body.LocalSignature),
        };
        for (BlobReader code = body.GetILReader(); code.RemainingBytes > 0;)
            OutlineInstruction(ref code, outline);
        foreach (ExceptionRegion region in body.ExceptionRegions)
        {
            outline.AddRange(new[]
            {
                (int)region.Kind, region.TryOffset, region.TryLength, region.HandlerOffset,
                region.HandlerLength,
            });
            if (region.Kind == ExceptionRegionKind.Filter)
                outline.Add(region.FilterOffset);
            if (region.Kind == ExceptionRegionKind.Catch)
                outline.Add(MetadataTokens.GetToken(region.CatchType));
        }
        return outline;
    }

    static void OutlineInstruction(ref BlobReader code, List<int> outline)
    {
        outline.Add(code.Offset);
        int first = code.ReadByte();
        OpCode opcode = Opcodes[first == 0xfe ? first << 8 | code.ReadByte() : first];
        if (opcode == OpCodes.Switch)
        {
            int end = 4 * code.ReadInt32() + code.Offset;
            while (code.Offset < end)
                outline.Add(end + code.ReadInt32());
        }
        else if (Branches(opcode))
            outline.Add((OperandSize(opcode) == 1 ? code.ReadSByte() : code.ReadInt32()) + code.Offset);
        else
            code.Offset += OperandSize(opcode);
    }

    sealed class IsVoid : ISignatureTypeProvider<bool, object>
    {
        public bool GetPrimitiveType(PrimitiveTypeCode code) => code == PrimitiveTypeCode.Void;
        public bool GetModifiedType(bool modifier, bool type, bool isRequired) => type;
        public bool GetArrayType(bool element, ArrayShape shape) => false;
        public bool GetByReferenceType(bool element) => false;
        public bool GetFunctionPointerType(MethodSignature<bool> signature) => false;
        public bool GetGenericInstantiation(bool type, ImmutableArray<bool> arguments) => false;
        public bool GetGenericMethodParameter(object context, int index) => false;
        public bool GetGenericTypeParameter(object context, int index) => false;
        public bool GetPinnedType(bool element) => false;
        public bool GetPointerType(bool element) => false;
        public bool GetSZArrayType(bool element) => false;
        public bool GetTypeFromDefinition(MetadataReader reader, TypeDefinitionHandle handle, byte kind) => false;
        public bool GetTypeFromReference(MetadataReader reader, TypeReferenceHandle handle, byte kind) => false;
        public bool GetTypeFromSpecification(MetadataReader reader, object context,
                                             TypeSpecificationHandle handle, byte kind) => false;
    }
}
