// With the initializer in Varied.cs, the constructor's code lies in two files.
partial class Varied<T>
{
    readonly int second = System.Environment.TickCount;

    public Varied()
    {
        Size = second;
    }
}
