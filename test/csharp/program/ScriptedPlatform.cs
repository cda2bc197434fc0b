#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Edgeroom.Tests
{
    /// <summary>A clock and sockets that do only what a test says.</summary>
    internal sealed class ScriptedPlatform : ClientPlatform
    {
        public readonly List<ScriptedSocket> Sockets = new();
        public readonly List<string> Requests = new();
        public readonly Queue<string> Answers = new();
        public readonly List<byte[]> Sent = new();
        public double ClockMs;

        public override double NowMs => ClockMs;

        public override ISocket OpenSocket(Uri url, IReadOnlyList<string> subprotocols)
        {
            Sockets.Add(new ScriptedSocket(url, subprotocols, Sent, ClockMs));
            return Sockets[^1];
        }

        public override Task<string> Request(Uri url, string? json, CancellationToken cancellation)
        {
            Requests.Add($"{url.AbsoluteUri} {json}");
            return Task.FromResult(Answers.Dequeue());
        }
    }

    internal sealed class ScriptedSocket : ISocket
    {
        public readonly Queue<SocketEvent> Incoming = new();
        public readonly Uri Url;
        public readonly IReadOnlyList<string> Subprotocols;
        public readonly double DialledAtMs;
        public bool IsDisposed;
        public int Pings;

        private readonly List<byte[]> sent;

        public ScriptedSocket(Uri url, IReadOnlyList<string> subprotocols, List<byte[]> sent, double nowMs) =>
            (Url, Subprotocols, this.sent, DialledAtMs) = (url, subprotocols, sent, nowMs);

        public bool TryReceive(out SocketEvent received) => Incoming.TryDequeue(out received);

        public void Send(byte[] message) => sent.Add(message);

        public void Send(string message) => Pings++;

        public void Dispose() => IsDisposed = true;
    }
}
