#nullable enable
using System;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>
    /// The owner of the one link that counts, and of the way to the next: a wait, a credential, and a new socket.
    /// </summary>
    internal sealed class Dialer
    {
        private const double FirstRetryMs = 250;

        // Seeded, since on some runtimes all that are made in the same moment would agree.
        private readonly Random random = new Random(Guid.NewGuid().GetHashCode());
        private readonly ClientPlatform platform;
        private readonly Introduction introduction;
        private readonly Journey journey;
        private readonly ILinkListener listener;
        private readonly RoomStats stats;
        private Link? link;
        private Task<string>? credential;
        private double credentialByMs;
        private int failures;
        private bool isClosed;

        // Null unless it is between two tries.
        private double? dialAtMs;

        public Dialer(
            ClientPlatform platform,
            Introduction introduction,
            Journey journey,
            ILinkListener listener,
            RoomStats stats) =>
            (this.platform, this.introduction, this.journey, this.listener, this.stats) =
                (platform, introduction, journey, listener, stats);

        public void Send(byte[] message) => link?.Send(message);

        public void Poll(double nowMs)
        {
            link?.Poll(nowMs);
            if (link?.HasFailedProbe(nowMs) == true)
            {
                // A first join gives up on a lost socket, so one that has yet to seat its player is only dialled again.
                if (link.IsEstablished) listener.Lost(Link.Silent());
                else Dial();
            }
            if (nowMs >= dialAtMs)
            {
                (dialAtMs, credentialByMs) = (null, nowMs + Link.ConnectMs);
                credential = introduction.Credential(journey.Url.RoomName);
            }
            // The token source is the game's code, and may have left the room.
            if (credential != null && !isClosed) Open(credential, nowMs);
        }

        /// <summary>Gives up the socket, and opens another in the next poll.</summary>
        public void Dial()
        {
            HangUp();
            dialAtMs = double.NegativeInfinity;
        }

        /// <summary>
        /// The same after a wait that doubles, and is jittered so that a room's players do not all return at once.
        /// </summary>
        public void Retry(double longestWaitMs, double nowMs)
        {
            HangUp();
            var ceilingMs = Math.Min(longestWaitMs, FirstRetryMs * Math.Pow(2, failures++));
            dialAtMs = nowMs + ceilingMs * (0.5 + random.NextDouble() / 2);
        }

        /// <summary>The player has a seat, so the next retry is a quick one.</summary>
        public void Established()
        {
            failures = 0;
            link?.Establish();
        }

        /// <summary>
        /// The network may have changed: a socket has to show that it works, and a wait is not worth finishing (CL2).
        /// </summary>
        public void Wake(double nowMs)
        {
            (failures, credentialByMs) = (0, nowMs + Link.ConnectMs);
            if (dialAtMs != null) Dial();
            link?.Probe(nowMs);
        }

        public void HangUp() => TakeOpenSocket()?.Dispose();

        /// <summary>Hangs up for good.</summary>
        public void Close()
        {
            isClosed = true;
            HangUp();
        }

        /// <summary>
        /// Stops dialling and listening. Gives the socket if it is open, and the caller then has to dispose of it.
        /// </summary>
        public ISocket? TakeOpenSocket()
        {
            var (isOpen, socket) = (link?.IsOpen == true, link?.Release());
            (link, credential, dialAtMs) = (null, null, null);
            if (!isOpen) socket?.Dispose();
            return isOpen ? socket : null;
        }

        private void Open(Task<string> asked, double nowMs)
        {
            if (!asked.IsCompleted && nowMs < credentialByMs) return;
            credential = null;
            try
            {
                var secret = asked.IsCompleted
                    ? asked.GetAwaiter().GetResult()
                    : throw new TimeoutException("The token source did not answer in time.");
                link = new Link(
                    platform.OpenSocket(journey.Url.Socket, introduction.Subprotocols(secret)),
                    listener,
                    stats,
                    nowMs);
            }
            catch (Exception cause)
            {
                listener.Lost(new RoomException("unreachable", $"Could not connect: {cause.Message}", cause));
            }
        }
    }
}
