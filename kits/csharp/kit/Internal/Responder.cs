#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Twinstep.Internal
{
    /// <summary>Works out the reply to a request one call of the game at a time, so that a host can pause.</summary>
    internal sealed class Responder
    {
        private readonly IExecutor executor;
        private readonly Bytes hello;
        private readonly Bytes reply = new();
        private IEnumerator<bool>? steps;
        private string id = "";
        private string errorCode = "";
        private bool marks;

        public Responder(IExecutor executor, Bytes hello) => (this.executor, this.hello) = (executor, hello);

        public ArraySegment<byte> Reply => reply.Written;

        /// <summary>Reads the request. It calls no game code, so any thread will do.</summary>
        public void Begin(string line)
        {
            (id, errorCode, marks) = ("null", "bad_request", false);
            steps = Answer(line).GetEnumerator();
            Step();
        }

        /// <summary>False once the reply is whole.</summary>
        public bool Step()
        {
            if (steps == null) return false;
            try
            {
                Marks.On = marks;
                if (steps.MoveNext()) return true;
            }
#pragma warning disable CA1031 // Whatever the game throws is a finding.
            catch (Exception error)
#pragma warning restore CA1031
            {
                Connection.Log.WriteLine(error);
                Fail(errorCode, $"{error.GetType().Name}: {error.Message}");
            }
            finally
            {
                // The host's own code runs between steps, and its marks are no part of the run.
                Marks.On = false;
            }
            steps = null;
            reply.Add("}\n");
            return false;
        }

        private IEnumerable<bool> Answer(string line)
        {
            var request = (Dictionary<string, object?>)JsonReader.Parse(line)!;
            id = ((long)request["id"]!).ToString(CultureInfo.InvariantCulture);
            var op = (string)request["op"]!;
            marks = op == "execute" && request.GetValueOrDefault("marks") is true;
            errorCode = op == "load" ? "load_failed" : "engine_error";
            StartReply();
            yield return true;
            switch (op)
            {
                case "hello":
                    reply.Add(hello.Written);
                    break;
                case "load":
                    executor.Load((string)request["program"]!);
                    break;
                case "execute":
                    reply.Add(",\"answers\":[");
                    foreach (object? instruction in (List<object?>)request["instructions"]!)
                    {
                        executor.CarryOut((List<object?>)instruction!, reply);
                        yield return true;
                    }
                    reply.Add("]");
                    break;
                default:
                    Fail("unknown_op", $"no op {op}");
                    break;
            }
        }

        private Bytes StartReply() => reply.Clear().Add("{\"id\":").Add(id);

        // The round trip replaces any unpaired surrogate.
        private void Fail(string code, string message) => StartReply()
            .Add(",\"error\":{\"code\":").AddString(code)
            .Add(",\"message\":").AddString(Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(message)))
            .Add("}");
    }
}
