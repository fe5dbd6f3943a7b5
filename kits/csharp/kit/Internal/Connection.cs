#nullable enable
using System;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;

namespace Twinstep.Internal
{
    /// <summary>Lines over TCP or the standard streams. It uses bytes, since Console follows the code page.</summary>
    internal sealed class Connection : IDisposable
    {
        public static readonly TextWriter Log = TextWriter.Synchronized(
            new StreamWriter(Console.OpenStandardError(), new UTF8Encoding(false)) { AutoFlush = true });

        private readonly TcpClient? tcp;
        private readonly Stream input;
        private readonly Stream output;
        private readonly byte[] chunk = new byte[65536];
        private readonly Bytes line = new();
        private ArraySegment<byte> unread = ArraySegment<byte>.Empty;

        public Connection(int? port)
        {
            if (port == null)
            {
                Console.SetOut(Log);
                input = Console.OpenStandardInput();
                output = Console.OpenStandardOutput();
                return;
            }
            tcp = new TcpClient(AddressFamily.InterNetwork) { NoDelay = true };
            tcp.Connect(IPAddress.Loopback, port.Value);
            input = output = tcp.GetStream();
        }

#if NET5_0_OR_GREATER
#pragma warning disable CA2255 // The game may print before it makes a server.
        [System.Runtime.CompilerServices.ModuleInitializer]
#pragma warning restore CA2255
        internal static void DivertPrints()
        {
            bool started = Environment.GetEnvironmentVariable("TWINSTEP_ENGINE") != null;
            if (started && Environment.GetEnvironmentVariable("TWINSTEP_PORT") == null) Console.SetOut(Log);
        }
#endif

        /// <summary>Null once the input has ended.</summary>
        public string? ReadLine()
        {
            line.Clear();
            int end;
            while ((end = unread.AsSpan().IndexOf((byte)'\n')) < 0)
            {
                line.Add(unread);
                try
                {
                    unread = new(chunk, 0, input.Read(chunk, 0, chunk.Length));
                }
                catch (IOException)
                {
                    return null;
                }
                if (unread.Count == 0) return null;
            }
            line.Add(unread.Slice(0, end));
            unread = unread.Slice(end + 1);
            return Encoding.UTF8.GetString(line.Written);
        }

        /// <summary>False if the harness has gone.</summary>
        public bool Write(ArraySegment<byte> bytes)
        {
            try
            {
                output.Write(bytes.Array!, bytes.Offset, bytes.Count);
                output.Flush();
                return true;
            }
            catch (IOException)
            {
                return false;
            }
        }

        public void Dispose()
        {
            input.Dispose();
            output.Dispose();
            tcp?.Dispose();
        }
    }
}
