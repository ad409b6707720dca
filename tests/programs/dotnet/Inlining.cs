// A call of each kind that the JIT decides on. Each caller is compiled by itself.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Shape
{
    public virtual int Area() => 1;
}

class Square : Shape
{
    public override int Area() => 4;
}

static class Callees
{
    public static int State = 1;

    public static int Small(int x) => x + 1;

    public static int Wrapper(int x) => Small(x) * 2;

    public static int Large(int x)
    {
        State = State * 3 + x; State ^= State >> 3; State = State * 5 + x; State ^= State >> 5;
        State = State * 7 + x; State ^= State >> 7; State = State * 9 + x; State ^= State >> 9;
        State = State * 3 - x; State ^= State << 3; State = State * 5 - x; State ^= State << 5;
        return State;
    }

    [MethodImpl(AggressiveInlining)]
    public static int Forced(int x)
    {
        State = State * 3 + x; State ^= State >> 3; State = State * 5 + x; State ^= State >> 5;
        State = State * 7 + x; State ^= State >> 7; State = State * 9 + x; State ^= State >> 9;
        State = State * 3 - x; State ^= State << 3; State = State * 5 - x; State ^= State << 5;
        return State;
    }

    [MethodImpl(NoInlining)]
    public static int Barred(int x) => x + 2;

    public static int Guarded(int x)
    {
        try { return State / x; }
        catch (DivideByZeroException) { return 0; }
    }
}

static class Callers
{
    [MethodImpl(NoInlining)] public static int Small(int x) => Callees.Wrapper(x) + 1;
    [MethodImpl(NoInlining)] public static int Large(int x) => Callees.Large(x) + 1;
    [MethodImpl(NoInlining)] public static int LargeAgain(int x) => Callees.Large(x) + 2;
    [MethodImpl(NoInlining)] public static int Forced(int x) => Callees.Forced(x) + 1;
    [MethodImpl(NoInlining)] public static int Guarded(int x) => Callees.Guarded(x) + 1;
    [MethodImpl(NoInlining)] public static int Virtual(Shape shape) => shape.Area() + 1;
    [MethodImpl(NoInlining)] public static int Framework(List<int> list) => list.Count + 1;

    public static int Recursive(int x) => x < 2 ? x : Recursive(x - 1) + Recursive(x - 2);

    [MethodImpl(NoInlining)]
    public static int Barred(int x)
    {
#line 1000
        int first = Callees.Barred(x);
        int second = Callees.Barred(first);
#line default
        return first * second;
    }

    [MethodImpl(NoInlining)]
    public static int Handler(int x)
    {
        try { return Callees.Small(100 / x); }
        catch (DivideByZeroException) { return Callees.Barred(x); }
        finally { Callees.State++; }
    }
}

namespace Shop
{
    class Box<T>
    {
        static Box() => Callees.State++;
        public class Lid { public int Open(string[] keys, ref long turns) => keys.Length; }
        public U Map<U>(U value) => value;
    }

    static class Names
    {
        public static async Task<int> Load() { await Task.Yield(); return 1; }

        public static IEnumerable<int> Items() { yield return 1; }

        public static int Größe()
        {
            long turns = 0;
            Func<int, int> twice = x => 2 * x, thrice = x => 3 * x;
            int Local(int x) => twice(x) + thrice(x);
            return Local(1) + new Box<int?>.Lid().Open([], ref turns) + Load().Result
                + new Box<KeyValuePair<byte, double>>().Map(1) + Items().Sum();
        }
    }
}

static class Inlining
{
    static int CallAll(int x) =>
        Callers.Small(x) + Callers.Large(x) + Callers.LargeAgain(x) + Callers.Forced(x)
        + Callers.Guarded(x) + Callers.Virtual(new Square()) + Callers.Framework([x])
        + Callers.Barred(x) + Callers.Handler(x) + ((Func<int, int>)Callers.Recursive)(x);

    static long Loop(int count)
    {
        long sum = 0;
        for (int i = 0; i < count; i++)
            sum += Callees.Small(i);
        return sum;
    }

    // Its caller is another method once the inlined copy runs, which only tier 1 makes.
    static bool IsInlined() => Caller() != nameof(IsInlined);

    [MethodImpl(NoInlining)]
    static string Caller() => new System.Diagnostics.StackFrame(1).GetMethod().Name;

    [MethodImpl(NoInlining)]
    static bool IsHot() => IsInlined() && Callees.State != 0;

    static void Main(string[] args)
    {
        if (args is ["wait"])
        {
            Console.WriteLine("ready");
            Console.ReadLine();
        }
        if (args is ["tiers"])
        {
            Loop(1_000_000);
            while (!IsHot())
                Thread.Sleep(1);
        }
        Console.WriteLine(args is ["names"] ? Shop.Names.Größe() : Run());
    }

    [MethodImpl(NoInlining)]
    static int Run() => CallAll(5);
}
