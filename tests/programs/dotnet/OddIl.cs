// usage: OddIl FILE
// Writes an assembly whose methods, all `static int Odd.NAME(int)` but one, have IL or types that
// C# cannot write.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using static System.Reflection.Metadata.ILOpCode;

static class OddIl
{
	static readonly MetadataBuilder metadata = new();
	static readonly MethodBodyStreamEncoder bodies = new(new BlobBuilder());
	static readonly MethodDefinitionHandle leaf = MetadataTokens.MethodDefinitionHandle(1);

	static MethodDefinitionHandle ThisMethod =>
		MetadataTokens.MethodDefinitionHandle(metadata.GetRowCount(TableIndex.MethodDef) + 1);

	static MethodDefinitionHandle LastMethod =>
		MetadataTokens.MethodDefinitionHandle(metadata.GetRowCount(TableIndex.MethodDef));

	static void Ops(this InstructionEncoder il, params ILOpCode[] codes)
	{
		foreach (ILOpCode code in codes)
			il.OpCode(code);
	}

	static void CallLeaf(this InstructionEncoder il)
	{
		il.Ops(Ldarg_0);
		il.Call(leaf);
	}

	static LabelHandle Here(this InstructionEncoder il)
	{
		LabelHandle label = il.DefineLabel();
		il.MarkLabel(label);
		return label;
	}

	// Short enough for a tiny header.
	static void Leaf(InstructionEncoder il) => il.Ops(Ldarg_0, Ldc_i4_1, Add, Ret);

	// Case N calls Leaf N times, and returns by a ret of its own.
	static void Cases(InstructionEncoder il)
	{
		LabelHandle[] cases = [il.DefineLabel(), il.DefineLabel(), il.DefineLabel()];
		il.Ops(Ldarg_0);
		SwitchInstructionEncoder table = il.Switch(cases.Length);
		foreach (LabelHandle label in cases)
			table.Branch(label);
		il.Ops(Ldc_i4_m1, Ret);
		for (int number = 0; number < cases.Length; number++) {
			il.MarkLabel(cases[number]);
			il.Ops(Ldarg_0);
			for (int call = 0; call < number; call++)
				il.Call(leaf);
			il.Ops(Ret);
		}
	}

	// The first branch reaches as far as a short one can, over 18 rets.
	static void FarBranch(InstructionEncoder il)
	{
		LabelHandle far = il.DefineLabel();
		il.Ops(Ldarg_0);
		il.Branch(Brfalse_s, far);
		for (int number = 10; number < 28; number++) {
			LabelHandle next = il.DefineLabel();
			il.Ops(Ldarg_0);
			il.LoadConstantI4(number);
			il.Branch(Bne_un_s, next);
			il.Ops(Ldarg_0, Ret);
			il.MarkLabel(next);
		}
		il.Ops(Nop);
		il.MarkLabel(far);
		il.CallLeaf();
		il.Ops(Ret);
	}

	static void BranchToStart(InstructionEncoder il)
	{
		LabelHandle start = il.Here();
		il.CallLeaf();
		il.Ops(Ldc_i4_2, Sub, Dup);
		il.StoreArgument(0);
		il.Branch(Brtrue_s, start);
		il.Ops(Ldc_i4_7, Ret);
	}

	static void BranchToRet(InstructionEncoder il)
	{
		LabelHandle end = il.DefineLabel();
		il.Ops(Ldarg_0, Dup);
		il.Branch(Brtrue_s, end);
		il.Call(leaf);
		il.MarkLabel(end);
		il.Ops(Ret);
	}

	// A try whose finally adds 1 to the argument, by calling Leaf if `calls`.
	static void TryFinally(InstructionEncoder il, LabelHandle after, bool calls)
	{
		LabelHandle start = il.Here();
		il.Branch(Leave_s, after);
		LabelHandle handler = il.Here();
		if (calls)
			il.CallLeaf();
		else
			il.Ops(Ldarg_0, Ldc_i4_1, Add);
		il.StoreArgument(0);
		il.Ops(Endfinally);
		il.ControlFlowBuilder.AddFinallyRegion(start, handler, handler, il.Here());
	}

	// A small exception section holds 20 clauses at most.
	static void FullSection(InstructionEncoder il)
	{
		for (int clause = 1; clause <= 20; clause++) {
			LabelHandle after = il.DefineLabel();
			TryFinally(il, after, calls: clause == 20);
			il.MarkLabel(after);
			il.Ops(Nop);
		}
		il.Ops(Ldarg_0, Ret);
	}

	static void ClauseAtEnd(InstructionEncoder il)
	{
		LabelHandle body = il.DefineLabel();
		il.Branch(Br_s, body);
		LabelHandle end = il.Here();
		il.Ops(Ldarg_0, Ret);
		il.MarkLabel(body);
		TryFinally(il, end, calls: true);
	}

	static void CountDown(InstructionEncoder il)
	{
		LabelHandle more = il.DefineLabel();
		il.Ops(Ldarg_0);
		il.Branch(Brtrue_s, more);
		il.CallLeaf();
		il.Ops(Ret);
		il.MarkLabel(more);
		il.Ops(Ldarg_0, Ldc_i4_1, Sub, Tail);
		il.Call(ThisMethod);
		il.Ops(Ret);
	}

	// Calls itself, and throws at 0. Its tail call is for a negative number.
	static void TailOrThrow(InstructionEncoder il)
	{
		LabelHandle more = il.DefineLabel(), positive = il.DefineLabel();
		il.Ops(Ldarg_0);
		il.Branch(Brtrue_s, more);
		il.Ops(Ldnull, Throw);
		il.MarkLabel(more);
		il.Ops(Ldarg_0, Ldc_i4_0);
		il.Branch(Bgt_s, positive);
		il.Ops(Ldarg_0, Tail);
		il.Call(leaf);
		il.Ops(Ret);
		il.MarkLabel(positive);
		il.Ops(Ldarg_0, Ldc_i4_1, Sub);
		il.Call(ThisMethod);
		il.Ops(Ldc_i4_1, Add, Ret);
	}

	// Throws, and as that unwinds it calls itself with 1 less and catches what that throws.
	static void ThrowNested(InstructionEncoder il)
	{
		LabelHandle done = il.DefineLabel(), start = il.Here();
		il.Ops(Ldnull, Throw);
		LabelHandle cleanUp = il.Here();
		il.Ops(Ldarg_0, Ldc_i4_1);
		il.Branch(Beq_s, done);
		LabelHandle inner = il.Here();
		il.Ops(Ldarg_0, Ldc_i4_1, Sub);
		il.Call(ThisMethod);
		il.Ops(Pop);
		il.Branch(Leave_s, done);
		LabelHandle catcher = il.Here();
		il.Ops(Pop);
		il.Branch(Leave_s, done);
		il.MarkLabel(done);
		il.Ops(Endfinally);
		il.ControlFlowBuilder.AddCatchRegion(inner, catcher, catcher, done,
			MetadataTokens.TypeReferenceHandle(1));
		il.ControlFlowBuilder.AddFinallyRegion(start, cleanUp, cleanUp, il.Here());
	}

	// The oldest of so many exceptions ends it. Its tail call is for 0.
	static void TailOrNest(InstructionEncoder il)
	{
		LabelHandle nest = il.DefineLabel();
		il.Ops(Ldarg_0);
		il.Branch(Brtrue_s, nest);
		il.Ops(Ldarg_0, Tail);
		il.Call(leaf);
		il.Ops(Ret);
		il.MarkLabel(nest);
		il.Ops(Ldarg_0);
		il.Call(LastMethod);
		il.Ops(Ldc_i4_1, Add, Ret);
	}

	static void Jump(InstructionEncoder il)
	{
		il.Ops(Jmp);
		il.Token(leaf);
	}

	// No instruction has this code.
	static void Invalid(InstructionEncoder il) => il.Ops(Ldarg_0, (ILOpCode)0xa6, Ret);

	static void Typed(InstructionEncoder il) => il.Ops(Ldc_i4_0, Ret);

	static void CallsTyped(InstructionEncoder il)
	{
		il.Ops(Ldarg_0, Conv_i, Ldc_i4_0, Conv_i);
		il.Call(LastMethod);
		il.Ops(Ret);
	}

	// An enum of a native integer, and a pointer to a managed function of many arguments.
	static void AddTypedParameters(ParametersEncoder list)
	{
		list.AddParameter().Type().Type(MetadataTokens.TypeDefinitionHandle(3), isValueType: true);
		list.AddParameter().Type().FunctionPointer(SignatureCallingConvention.VarArgs)
			.Parameters(0, result => result.Void(), _ => { });
	}

	static void AddNativeEnum(AssemblyReferenceHandle runtime)
	{
		var parent = metadata.AddTypeReference(runtime, metadata.GetOrAddString("System"),
			metadata.GetOrAddString("Enum"));
		metadata.AddTypeDefinition(TypeAttributes.Public | TypeAttributes.Sealed, default,
			metadata.GetOrAddString("Handle"), parent, MetadataTokens.FieldDefinitionHandle(1),
			ThisMethod);
		var signature = new BlobBuilder();
		new BlobEncoder(signature).FieldSignature().IntPtr();
		metadata.AddFieldDefinition(
			FieldAttributes.Public | FieldAttributes.SpecialName | FieldAttributes.RTSpecialName,
			metadata.GetOrAddString("value__"), metadata.GetOrAddBlob(signature));
	}

	static void AddMethod(Action<InstructionEncoder> write) =>
		AddMethod(write, 1, list => list.AddParameter().Type().Int32());

	static void AddMethod(Action<InstructionEncoder> write, int count,
		Action<ParametersEncoder> addParameters)
	{
		var il = new InstructionEncoder(new BlobBuilder(), new ControlFlowBuilder());
		write(il);
		var signature = new BlobBuilder();
		new BlobEncoder(signature).MethodSignature().Parameters(count,
			result => result.Type().Int32(), addParameters);
		metadata.AddMethodDefinition(MethodAttributes.Public | MethodAttributes.Static,
			MethodImplAttributes.IL, metadata.GetOrAddString(write.Method.Name),
			metadata.GetOrAddBlob(signature), bodies.AddMethodBody(il),
			MetadataTokens.ParameterHandle(1));
	}

	static void AddType(string name, TypeAttributes attributes, EntityHandle parent) =>
		metadata.AddTypeDefinition(attributes, default, metadata.GetOrAddString(name), parent,
			MetadataTokens.FieldDefinitionHandle(1), leaf);

	static void Main(string[] arguments)
	{
		metadata.AddModule(0, metadata.GetOrAddString("Odd.dll"),
			metadata.GetOrAddGuid(Guid.NewGuid()), default, default);
		metadata.AddAssembly(metadata.GetOrAddString("Odd"), new Version(1, 0), default, default,
			0, AssemblyHashAlgorithm.None);
		var runtime = metadata.AddAssemblyReference(metadata.GetOrAddString("System.Runtime"),
			new Version(8, 0, 0, 0), default, default, 0, default);
		AddType("<Module>", 0, default);
		AddType("Odd", TypeAttributes.Public, metadata.AddTypeReference(runtime,
			metadata.GetOrAddString("System"), metadata.GetOrAddString("Object")));
		Array.ForEach<Action<InstructionEncoder>>([Leaf, Cases, FarBranch, BranchToStart,
			BranchToRet, FullSection, ClauseAtEnd, CountDown, TailOrThrow, ThrowNested, TailOrNest,
			Jump, Invalid], AddMethod);
		AddMethod(Typed, 2, AddTypedParameters);
		AddMethod(CallsTyped);
		AddNativeEnum(runtime);

		var image = new BlobBuilder();
		new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(),
			new MetadataRootBuilder(metadata), bodies.Builder).Serialize(image);
		File.WriteAllBytes(arguments[0], image.ToArray());
	}
}
