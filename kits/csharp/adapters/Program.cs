using System;
using System.Threading;
using Twinstep;

// One program holds all the adapters, so that there is one build.
internal static class Program
{
    public static void Main(string[] args)
    {
        switch (args[0])
        {
            case "lander": Lander.Main(); break;
            case "floats": Floats.Main(); break;
            case "kit-game": KitGame.MakeServer().Run(); break;
            case "kit-game-in-frames": RunInFrames(); break;
            case "tests": Tests.Run(); break;
            default: throw new ArgumentException($"no adapter {args[0]}");
        }
    }

    // As a host does. With no budget, every request is spread over as many frames as it can be.
    private static void RunInFrames()
    {
        using EngineServer server = KitGame.MakeServer();
        while (server.Poll(TimeSpan.Zero))
        {
            Marks.Mark("the host's own, which must not be reported", 0);
            Thread.Yield();
        }
    }
}
