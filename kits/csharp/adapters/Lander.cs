using System.Globalization;
using Twinstep;

// The lander, whose rules are in examples/lander/README.md.
internal sealed class Lander : IGame<int>, ISaveable
{
    private static readonly string[] Buttons = { "left", "right", "thrust" };
    private int startingFuel;
    private long rng, fuel;
    private double x, y, vx, vy;

    public static void Main() => EngineServer.ForButtons(new Lander(), "csharp", "lander/1", Buttons).Run();

    public void Load(string program) => startingFuel = int.Parse(program, CultureInfo.InvariantCulture);
    public void Reset(int seed) => (rng, fuel, x, y, vx, vy) = (seed, startingFuel, 0, 50, 0, 0);
    public object Save() => (rng, fuel, x, y, vx, vy);
    public void Restore(object saved) => (rng, fuel, x, y, vx, vy) = ((long, long, double, double, double, double))saved;

    public void Choose(int choice)
    {
        rng = rng * 48271 % 2147483647;
        vx += Marks.Mark("wind", rng % 21 - 10) / 1000.0;
        vy -= 0.05;
        if (choice != 0 && fuel > 0)
        {
            fuel -= 1;
            if ((choice & 1) != 0) vx -= 0.03;
            if ((choice & 2) != 0) vx += 0.03;
            if ((choice & 4) != 0) vy += 0.08;
        }
        x += vx;
        y += vy;
    }

    public Observation Observe() => new()
    {
        Vars = new { rng, fuel, x, y, vx, vy },
        Ending = y > 0 ? null : vy > -1 ? "landed" : "crashed",
    };
}
