#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>
    /// A <see cref="ClientWebSocket"/> that runs on the thread pool. Two queues are all that it shares with the game's
    /// thread.
    /// </summary>
    internal sealed class SystemSocket : ISocket
    {
        private const int Abnormal = 1006;

        // How long the last messages and the closing handshake may take.
        private const int LingerMs = 2000;

        private readonly ConcurrentQueue<SocketEvent> incoming = new();
        private readonly ConcurrentQueue<(byte[] Bytes, WebSocketMessageType Type)> outgoing = new();
        private readonly SemaphoreSlim outgoingCount = new SemaphoreSlim(0);
        private readonly CancellationTokenSource abort = new CancellationTokenSource();
        private volatile bool hasOpened;
        private long waitingBytes;

        public SystemSocket(Uri url, IReadOnlyList<string> subprotocols) => Task.Run(() => Run(url, subprotocols));

        public bool TryReceive(out SocketEvent received)
        {
            if (!incoming.TryDequeue(out received)) return false;
            Interlocked.Add(ref waitingBytes, -(received.Bytes?.Length ?? 0));
            return true;
        }

        public void Send(byte[] message) => Enqueue(message, WebSocketMessageType.Binary);

        public void Send(string message) => Enqueue(Encoding.UTF8.GetBytes(message), WebSocketMessageType.Text);

        public void Dispose()
        {
            Enqueue(Array.Empty<byte>(), WebSocketMessageType.Close);
            abort.CancelAfter(hasOpened ? LingerMs : 0);
        }

        private void Enqueue(byte[] bytes, WebSocketMessageType type)
        {
            // Nothing takes them any more, and a game that has stopped polling may go on setting input.
            if (abort.IsCancellationRequested) return;
            outgoing.Enqueue((bytes, type));
            outgoingCount.Release();
        }

        private async Task Run(Uri url, IReadOnlyList<string> subprotocols)
        {
            try
            {
                using var socket = new ClientWebSocket();
                socket.Options.KeepAliveInterval = TimeSpan.Zero;
                foreach (var subprotocol in subprotocols) socket.Options.AddSubProtocol(subprotocol);
                await socket.ConnectAsync(url, abort.Token);
                hasOpened = true;
                incoming.Enqueue(SocketEvent.Opened());
                var sending = SendAll(socket);
                await ReceiveAll(socket);
                incoming.Enqueue(
                    SocketEvent.Closed((int?)socket.CloseStatus ?? Abnormal, socket.CloseStatusDescription ?? ""));
                Dispose();
                await sending;
            }
            catch (Exception error)
            {
                incoming.Enqueue(SocketEvent.Closed(Abnormal, error.GetBaseException().Message));
                abort.Cancel();
            }
        }

        private async Task SendAll(ClientWebSocket socket)
        {
            try
            {
                while (true)
                {
                    await outgoingCount.WaitAsync(abort.Token);
                    if (!outgoing.TryDequeue(out var message) || message.Type == WebSocketMessageType.Close) break;
                    await socket.SendAsync(new ArraySegment<byte>(message.Bytes), message.Type, true, abort.Token);
                }
                await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", abort.Token);
            }
            catch (Exception)
            {
                // Receiving ends too, and says why: the room's close frame may still be waiting to be read.
                abort.CancelAfter(LingerMs);
            }
        }

        private async Task ReceiveAll(ClientWebSocket socket)
        {
            var buffer = new byte[16 << 10];
            var message = new MemoryStream();
            while (true)
            {
                var part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), abort.Token);
                if (part.MessageType == WebSocketMessageType.Close) return;
                if (Interlocked.Add(ref waitingBytes, part.Count) > Limits.FrameBytes)
                {
                    throw new IOException("Too many bytes are waiting for a poll.");
                }
                message.Write(buffer, 0, part.Count);
                if (!part.EndOfMessage) continue;
                var bytes = message.ToArray();
                var isText = part.MessageType == WebSocketMessageType.Text;
                if (isText) Interlocked.Add(ref waitingBytes, -bytes.Length);
                incoming.Enqueue(isText ? SocketEvent.Text(Encoding.UTF8.GetString(bytes)) : SocketEvent.Binary(bytes));
                message.SetLength(0);
                if (message.Capacity > buffer.Length) message.Capacity = buffer.Length;
            }
        }
    }
}
