using System;
using System.Globalization;
using Twinstep;

// The benchmark's game, whose rules are in kits/README.md.
internal sealed class Floats : IGame<int>
{
    private static readonly string[] Buttons = { "left", "right" };
    private double[] heights = Array.Empty<double>();
    private int frame;

    public static void Main() => EngineServer.ForButtons(new Floats(), "csharp", "floats/1", Buttons).Run();

    public void Load(string program) => heights = new double[int.Parse(program, CultureInfo.InvariantCulture)];

    public void Reset(int seed)
    {
        frame = 0;
        Array.Fill(heights, 0.5);
    }

    public void Choose(int choice) => heights[frame++ % heights.Length] += choice / 10.0;

    public Observation Observe() => new() { Vars = new { frame, heights } };
}
