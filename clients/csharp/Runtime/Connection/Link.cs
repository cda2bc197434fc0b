#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>What a link reports. Each is called from its poll.</summary>
    internal interface ILinkListener
    {
        void Opened();

        /// <summary>Takes a <see cref="Frame"/>, a <see cref="SchemaOffer"/> or a <see cref="TravelNotice"/>.</summary>
        void Received(object message);

        /// <summary>A message could not be decoded.</summary>
        void ReceivedDamaged();

        /// <summary>The socket has outlived a probe, and what had piled up on it has been read.</summary>
        void Survived();

        /// <summary>The socket is gone. Nothing more comes from it.</summary>
        void Lost(RoomException reason);
    }

    /// <summary>One socket's life: its heartbeat, its deadlines, and its messages put together and decoded.</summary>
    internal sealed class Link
    {
        // How long a socket may take to seat its player, and after that how long it may be silent.
        public const double ConnectMs = 15_000;
        private const double SilenceMs = 20_000;

        // How often the room is told that a long frame is still being read.
        private const double ReceiptMs = 500;
        private const double ReceiptKind = 4;

        private readonly Heartbeat heartbeat = new Heartbeat();
        private readonly MessageReader reader = new MessageReader();
        private readonly PieceJoiner joiner = new PieceJoiner();
        private readonly ISocket socket;
        private readonly ILinkListener listener;
        private readonly RoomStats stats;
        private double heardAtMs, connectByMs;
        private bool isReleased;

        // A socket's first receipt goes at once, and tells the room how long a round trip takes.
        private double? receiptDueMs;

        public Link(ISocket socket, ILinkListener listener, RoomStats stats, double nowMs) =>
            (this.socket, this.listener, this.stats, heardAtMs, connectByMs) =
                (socket, listener, stats, nowMs, nowMs + ConnectMs);

        public bool IsOpen { get; private set; }

        /// <summary>Whether a snapshot has begun to come. From then on only silence ends the socket.</summary>
        public bool IsEstablished => double.IsPositiveInfinity(connectByMs);

        public bool HasFailedProbe(double nowMs) => heartbeat.HasFailedProbe(nowMs);

        public void Establish() => connectByMs = double.PositiveInfinity;

        /// <summary>Time in which the game did not poll is not held against the room.</summary>
        public void Probe(double nowMs)
        {
            (heardAtMs, connectByMs) = (nowMs, Math.Max(connectByMs, nowMs + ConnectMs));
            heartbeat.Probe(nowMs);
        }

        /// <summary>Reads first, so that no deadline passes over a message that is waiting.</summary>
        public void Poll(double nowMs)
        {
            for (var i = 0; i < Limits.MessagesPerPoll && !isReleased && socket.TryReceive(out var received); i++)
            {
                Hear(received, nowMs);
            }
            if (isReleased) return;
            if (nowMs >= connectByMs)
            {
                const string problem = "The room did not answer in time. Check the URL and the network.";
                listener.Lost(new RoomException("unreachable", problem));
            }
            else if (nowMs - heardAtMs >= SilenceMs) listener.Lost(Silent());
            else if (IsOpen && heartbeat.TakePing(nowMs)) Ping();
        }

        public void Send(byte[] message)
        {
            if (!IsOpen) return;
            stats.BytesOut += message.Length;
            socket.Send(message);
        }

        /// <summary>Stops listening, and hands the socket over.</summary>
        public ISocket Release()
        {
            (isReleased, IsOpen) = (true, false);
            return socket;
        }

        public static RoomException Silent() => new RoomException("unreachable", "The room has gone silent.");

        private void Ping()
        {
            stats.BytesOut += "ping".Length;
            socket.Send("ping");
        }

        private void Hear(SocketEvent received, double nowMs)
        {
            if (joiner.Pieces > 0) heartbeat.HearPiece(nowMs - heardAtMs);
            heardAtMs = nowMs;
            heartbeat.HearAnything(nowMs);
            switch (received.What)
            {
                case SocketEvent.Happening.Opened:
                    IsOpen = true;
                    if (heartbeat.TakePing(nowMs)) Ping();
                    listener.Opened();
                    break;
                case SocketEvent.Happening.Closed:
                    listener.Lost(ReasonOfClose(received.CloseCode, received.Words ?? ""));
                    break;
                default:
                    stats.BytesIn += received.Bytes?.Length ?? received.Words?.Length ?? 0;
                    if (received.Bytes is { } bytes) HearBinary(bytes, nowMs);
                    else if (received.Words == "pong") HearPong(nowMs);
                    break;
            }
        }

        private void HearPong(double nowMs)
        {
            if (heartbeat.HearPong(nowMs) is not var (roundTripMs, endsProbe)) return;
            stats.RoundTripMs = roundTripMs;
            if (endsProbe) listener.Survived();
        }

        private void HearBinary(byte[] bytes, double nowMs)
        {
            object? message;
            try
            {
                message = reader.Read(bytes);
                if (message is Piece piece) message = TakePiece(piece, nowMs);
            }
            catch (RoomException)
            {
                listener.ReceivedDamaged();
                return;
            }
            if (message != null) listener.Received(message);
        }

        private Frame? TakePiece(Piece piece, double nowMs)
        {
            if (joiner.Add(piece) is { } whole)
            {
                return reader.Read(whole) as Frame ?? throw Plain.Damaged("Pieces do not make a frame.");
            }
            // A snapshot that has begun to arrive may take longer than a socket has to connect.
            connectByMs = Math.Max(connectByMs, nowMs + SilenceMs);
            if (joiner.Pieces == 1 && receiptDueMs != null) receiptDueMs = nowMs + ReceiptMs;
            if (nowMs < receiptDueMs) return null;
            receiptDueMs = nowMs + ReceiptMs;
            Send(PackWriter.Pack(new object?[] { ReceiptKind, piece.Number, (long)joiner.Pieces }));
            return null;
        }

        // The reason is "code: message", or only the code. A close that is not Edgeroom's is unreachable.
        private static RoomException ReasonOfClose(int code, string reason)
        {
            if (code < 4000 || reason == "")
            {
                return new RoomException("unreachable", $"The connection was lost (code {code}). {reason}".TrimEnd());
            }
            var split = reason.IndexOf(": ", StringComparison.Ordinal);
            return split < 0
                ? new RoomException(reason, reason)
                : new RoomException(reason.Substring(0, split), reason.Substring(split + 2));
        }
    }
}
