#nullable enable

namespace Edgeroom
{
    /// <summary>The wait after a leave. The room closes the socket once the seat's end is stored (MM1).</summary>
    internal sealed class Departure
    {
        private const double PatienceMs = 5000;
        private const double LeaveKind = 3;

        private readonly double deadlineMs;
        private ISocket? socket;

        /// <summary>Without an open socket the room cannot be told, and there is nothing to wait for.</summary>
        public Departure(ISocket? socket, double nowMs)
        {
            (this.socket, deadlineMs) = (socket, nowMs + PatienceMs);
            socket?.Send(PackWriter.Pack(new object?[] { LeaveKind }));
        }

        public SharedTask Done { get; } = new SharedTask();

        public void Poll(double nowMs)
        {
            for (var i = 0; i < Limits.MessagesPerPoll && socket != null && socket.TryReceive(out var received); i++)
            {
                if (received.What == SocketEvent.Happening.Closed) StopWaiting();
            }
            if (nowMs >= deadlineMs) StopWaiting();
            if (socket is null) Done.Complete();
        }

        public void StopWaiting()
        {
            socket?.Dispose();
            socket = null;
        }
    }
}
