#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Threading.Tasks;
using Twinstep.Internal;

namespace Twinstep
{
    /// <summary>Speaks the twinstep protocol for a game. Call <see cref="Run"/>, or <see cref="Poll"/> each frame.</summary>
    public sealed class EngineServer : IDisposable
    {
        private readonly Responder responder;
        private volatile Connection? connection;
        private Task<bool>? exchange;
        private volatile bool disposed;

        private EngineServer(IExecutor executor, Bytes hello) => responder = new(executor, hello);

        /// <summary>The port of 127.0.0.1 to connect to, by default TWINSTEP_PORT. Null means the standard streams.</summary>
        public int? Port { get; set; } =
            Environment.GetEnvironmentVariable("TWINSTEP_PORT") is string port ? int.Parse(port, CultureInfo.InvariantCulture) : null;

        /// <summary>For a game that lists its choices.</summary>
        public static EngineServer ForGame(IGame<string> game, string name, string family, string? version = null) =>
            new(new Executor<string>(game, true), Hello(game, name, family, version, null));

        /// <summary>For a game that takes a mask each frame. It has 1 to 16 buttons, from bit 0 up.</summary>
        public static EngineServer ForButtons(
            IGame<int> game, string name, string family, IReadOnlyList<string> buttons, string? version = null)
        {
            if (buttons?.Count is not (>= 1 and <= 16)) throw new ArgumentException("name 1 to 16 buttons", nameof(buttons));
            Bytes hello = Hello(game, name, family, version, "masks").Add(",\"buttons\":").AddStrings(buttons);
            return new(new Executor<int>(game, false), hello);
        }

        /// <summary>For a game that takes values which fit a JSON Schema, given as text.</summary>
        public static EngineServer ForInputs<TInput>(IGame<TInput> game, string name, string family, string schema, string? version = null)
        {
            JsonReader.Parse(schema ?? throw new ArgumentNullException(nameof(schema)));
            Bytes hello = Hello(game, name, family, version, "inputs").Add(",\"inputs\":").Add(schema.Replace('\n', ' '));
            return new(new Executor<TInput>(game, false), hello);
        }

        /// <summary>For plain functions, as the family functions/1.</summary>
        public static EngineServer ForFunctions(IReadOnlyDictionary<string, Delegate> functions, string name, string? version = null)
        {
            var game = new Functions(functions ?? throw new ArgumentNullException(nameof(functions)));
            Bytes hello = Hello(game, name, "functions/1", version, "inputs").Add(",\"inputs\":{},\"functions\":").AddStrings(functions.Keys);
            return new(new Executor<List<object?>>(game, false), hello);
        }

        /// <summary>Serves on this thread until the input ends.</summary>
        public void Run()
        {
            using (this)
            {
                while (Exchange())
                {
                    while (responder.Step()) { }
                }
            }
        }

        /// <summary>
        /// Calls the game on this thread until the budget is spent or nothing is asked of it. It never
        /// waits, since another thread reads and writes. Returns false once the input has ended.
        /// </summary>
        public bool Poll(TimeSpan budget)
        {
            if (disposed) return false;
            if (exchange == null && Port == null) Console.SetOut(Connection.Log);
            exchange ??= StartExchange();
            if (!exchange.IsCompleted) return true;
            if (!exchange.GetAwaiter().GetResult()) return false;
            var clock = Stopwatch.StartNew();
            while (responder.Step())
            {
                if (clock.Elapsed >= budget) return true;
            }
            exchange = StartExchange();
            return true;
        }

        /// <summary>Closes the connection. An editor must do so when it leaves play mode.</summary>
        public void Dispose()
        {
            disposed = true;
            connection?.Dispose();
        }

        private static Bytes Hello(object game, string name, string family, string? version, string? feature)
        {
            var features = new List<string> { "wide_seeds" };
            if (feature != null) features.Add(feature);
            if (game is ISaveable) features.Add("save_restore");
            Bytes hello = new Bytes()
                .Add(",\"protocol\":1,\"ops\":[\"load\",\"execute\"],\"name\":").AddString(name)
                .Add(",\"family\":").AddString(family)
                .Add(",\"features\":").AddStrings(features);
            return version == null ? hello : hello.Add(",\"version\":").AddString(version);
        }

        private Task<bool> StartExchange() => Task.Run(Exchange);

        // Connects or sends the last reply, and then waits for a request. False if none will come.
        private bool Exchange()
        {
            if (connection == null) connection = new Connection(Port);
            else if (!connection.Write(responder.Reply)) return false;
            if (disposed || connection.ReadLine() is not string line)
            {
                connection.Dispose();
                return false;
            }
            responder.Begin(line);
            return true;
        }
    }
}
