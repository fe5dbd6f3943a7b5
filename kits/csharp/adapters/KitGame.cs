using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using Twinstep;
using static Twinstep.Marks;

// The kit game, whose rules are in spec/kit-game.md.
internal abstract class KitGame : ISeeded<long>, ISeeded<ulong>
{
    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
    private static readonly string[] Choices = "add marks flood print throw values bytes deep wait end".Split(' ');
    private static readonly string[] Buttons = "a b c d e f g h i j k l m n o p".Split(' ');
    private static readonly double[] Halves = { 0.5, 1.5 };

    private static readonly object Values = new
    {
        @null = (object?)null,
        @true = true,
        @false = false,
        floats = new object[] { 1.0, -0.0, double.PositiveInfinity, double.NegativeInfinity, double.NaN },
        single = 0.1f,
        wide = new[] { BigInteger.Pow(2, 64), -BigInteger.Pow(2, 63) - 1 },
        int8 = new sbyte[] { sbyte.MinValue, 1, sbyte.MaxValue },
        uint8 = new byte[] { 0, 1, byte.MaxValue },
        int16 = new short[] { short.MinValue, 1, short.MaxValue },
        uint16 = new ushort[] { 0, 1, ushort.MaxValue },
        int32 = new int[] { int.MinValue, 1, int.MaxValue },
        uint32 = new uint[] { 0, 1, uint.MaxValue },
        int64 = new long[] { long.MinValue, 1, long.MaxValue },
        uint64 = new ulong[] { 0, 1, ulong.MaxValue },
        float32 = new float[] { 0.1f, -0.0f },
        float64 = new double[] { 0.1, -0.0 },
    };

    private readonly StrongBox<int> total = new();
    private string program = "", at = "";
    private BigInteger seed;
    private int looks;
    private object? input;

    public static EngineServer MakeServer() => Environment.GetEnvironmentVariable("TWINSTEP_KIT_GAME") switch
    {
        "buttons" => EngineServer.ForButtons(new Masked(), "csharp", "kit/1", Buttons, "1"),
        "inputs" => EngineServer.ForInputs(new Structured(), "csharp", "kit/1", "{\"title\":\"anything\"}", "1"),
        "functions" => EngineServer.ForFunctions(
            new Dictionary<string, Delegate>
            {
                ["subtract"] = new Func<long, long, long>((a, b) => a - b),
                ["echo"] = new Func<object?, object?>(value => value),
                ["nothing"] = new Action(() => { }),
                ["throw"] = new Action(() => throw new InvalidOperationException()),
                ["refuse"] = new Action(() => throw new InvalidOperationException()),
            },
            "csharp",
            "1"),
        _ => EngineServer.ForGame(new Listed(), "csharp", "kit/1", "1"),
    };

    public void Load(string program) => this.program = program != "refuse" ? program : throw new FormatException("refused");

    public void Reset(int seed) => Start(seed);
    public void Reset(long seed) => Start(seed);
    public void Reset(ulong seed) => Start(seed);

    private void Start(BigInteger seed) => (this.seed, total.Value, looks, at) = (seed, 0, 0, "start");

    public Observation Observe()
    {
        looks++;
        if (at == "marks") Mark("observe", looks);
        var vars = new Dictionary<string, object?> { ["program"] = program, ["seed"] = seed, ["total"] = total.Value, ["looks"] = looks };
        if (at == "input") vars["shown"] = input;
        if (at == "values") vars["shown"] = Values;
        if (at == "bytes") vars["shown"] = Enumerable.Range(0, (int)seed - 1).Select(i => (byte)(i % 256)).ToArray();
        if (at == "deep") vars["shown"] = Enumerable.Range(0, (int)seed).Aggregate((object)0, (inner, _) => new[] { inner });
        return new()
        {
            At = at,
            Vars = vars,
            Offered = at == "wait" ? null : Choices,
            Output = at == "add" ? new[] { program } : null,
            Ending = at == "end" ? "done" : null,
        };
    }

    private void RestoreTotal(int saved) => (total.Value, at) = (saved, "restored");

    private sealed class Listed : KitGame, IGame<string>, ISaveable
    {
        public void Choose(string choice)
        {
            at = choice;
            if (choice == "add") total.Value += Mark("add", 1);
            if (choice == "marks")
            {
                Mark("first", total.Value);
                Mark("second", Halves);
            }
            if (choice == "flood")
            {
                for (int i = 0; i <= 10_000; i++) Mark("flood", i);
            }
            if (choice == "print") Console.WriteLine(choice);
            if (choice == "throw") throw new InvalidOperationException(program);
        }

        public object Save() => "é" + total.Value.ToString(Invariant);
        public void Restore(object saved) => RestoreTotal(int.Parse(((string)saved).TrimStart('é'), Invariant));
    }

    private sealed class Masked : KitGame, IGame<int>, ISaveable
    {
        public void Choose(int choice) => (total.Value, at) = (total.Value + choice, choice == 0 ? "end" : "add");
        public object Save() => Encoding.ASCII.GetBytes(total.Value.ToString(Invariant)).Prepend((byte)255).ToArray();
        public void Restore(object saved) => RestoreTotal(int.Parse(Encoding.ASCII.GetString(((byte[])saved).AsSpan(1)), Invariant));
    }

    private sealed class Structured : KitGame, IGame<object?>, ISaveable
    {
        public void Choose(object? choice) => (total.Value, at, input) = (total.Value + 1, "input", choice);
        public object Save() => total;
        public void Restore(object saved) => RestoreTotal(((StrongBox<int>)saved).Value);
    }
}
