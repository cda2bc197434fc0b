#nullable enable

namespace Edgeroom
{
    /// <summary>
    /// Has both ends measure the time between them again when a socket outlives a wake (CL2). A new socket starts
    /// afresh.
    /// </summary>
    internal sealed class ClockKeeper
    {
        private readonly PlaybackClock playback;
        private readonly UpdateSender sender;
        private readonly Replica replica;

        // The room goes by the client's clock only if the client predicts.
        private readonly bool predicts;
        private bool hasSlipped, owesClock;

        public ClockKeeper(PlaybackClock playback, UpdateSender sender, Replica replica, bool predicts) =>
            (this.playback, this.sender, this.replica, this.predicts) = (playback, sender, replica, predicts);

        public void SocketOpened() => hasSlipped = owesClock = false;

        /// <summary>The device may have slept, and the clock with it.</summary>
        public void Slipped() => hasSlipped = true;

        /// <summary>
        /// The frames that piled up have been read, so the next one shows how long the way really takes.
        /// </summary>
        public void SocketSurvived(bool isConnected, double nowMs)
        {
            var needsSnapshot = hasSlipped && isConnected;
            (hasSlipped, owesClock) = (false, predicts && !needsSnapshot);
            playback.Doubt();
            if (!needsSnapshot) return;
            // A quiet room sends no frame to set the clock by. The snapshot names a step, so the room needs this clock
            // first.
            if (predicts) sender.RepeatClock(nowMs);
            replica.Resync(null);
        }

        /// <summary>A frame shows that the room is awake to be told.</summary>
        public void FrameApplied(double nowMs)
        {
            if (owesClock) sender.RepeatClock(nowMs);
            owesClock = false;
        }
    }
}
