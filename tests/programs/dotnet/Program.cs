// usage: Scenarios METHOD [ARGUMENT...]
// Runs one scenario: a static method without parameters, such as Shop.Scenes.Generics.
using System;

int dot = args[0].LastIndexOf('.');
Type.GetType(args[0][..dot], throwOnError: true).GetMethod(args[0][(dot + 1)..])
	.CreateDelegate<Action>()();
