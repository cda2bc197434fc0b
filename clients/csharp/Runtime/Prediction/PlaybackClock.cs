#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// The room's clock, and the tick to draw: far enough in the past that the frames on both sides of it have arrived.
    /// </summary>
    internal sealed class PlaybackClock
    {
        private const int Samples = 40;
        private const double MostDelayMs = 500;

        // The drawn timeline runs at most this much faster or slower than real time while its delay changes.
        private const double Slew = 0.1;

        // After a wake, a delay that is wrong by more than this is put right in one jump.
        private const double MostSlewedMs = 200;

        // Local time of arrival minus the room's time of sending, for the latest frames.
        private readonly Queue<double> transitsMs = new();
        private double fastestMs, wantedLagMs, originMs, drawnAtMs;
        private long lastTick;
        private bool isDoubted;

        // Local time minus the room's time that is being drawn.
        private double lagMs;

        public double TickMs { get; private set; } = 50;

        /// <summary>It never goes back, short of a snapshot, nor past the last frame.</summary>
        public double DrawnTick { get; private set; }

        /// <summary>
        /// The client's step that is being drawn. It runs from one tick's length before its own number.
        /// </summary>
        public long StepAt(double nowMs) => (long)Math.Ceiling(nowMs / TickMs - 1e-6);

        /// <summary>The fastest frame says most about the difference between the clocks.</summary>
        public double RoomMs(double nowMs, double roundTripMs) =>
            transitsMs.Count == 0 ? 0 : nowMs - fastestMs + roundTripMs / 2;

        /// <summary>
        /// The transit times are from before a wake. They serve until the next frame replaces them (CL2).
        /// </summary>
        public void Doubt() => isDoubted = true;

        /// <summary>Before a snapshot, the ticks and even the room's clock may have gone back.</summary>
        public void Hear(Frame frame, double tickRate, double nowMs)
        {
            if (frame.IsSnapshot || isDoubted) transitsMs.Clear();
            (TickMs, lastTick, originMs) = (1000 / tickRate, frame.Tick, frame.Notes.OriginMs ?? originMs);
            AddTransit(nowMs - originMs - lastTick * TickMs);
            if (frame.IsSnapshot || (isDoubted && Math.Abs(wantedLagMs - lagMs) > MostSlewedMs)) lagMs = wantedLagMs;
            if (frame.IsSnapshot) DrawnTick = lastTick;
            isDoubted = false;
        }

        public void Draw(double nowMs)
        {
            var mostMs = (nowMs - drawnAtMs) * Slew;
            lagMs += Math.Max(-mostMs, Math.Min(mostMs, wantedLagMs - lagMs));
            drawnAtMs = nowMs;
            DrawnTick = Math.Max(DrawnTick, Math.Min(lastTick, (nowMs - lagMs - originMs) / TickMs));
        }

        // What is drawn stays a tick and a half behind the slowest of the latest frames.
        private void AddTransit(double transitMs)
        {
            if (transitsMs.Count == Samples) transitsMs.Dequeue();
            transitsMs.Enqueue(transitMs);
            var slowestMs = fastestMs = transitMs;
            foreach (var each in transitsMs)
            {
                (fastestMs, slowestMs) = (Math.Min(fastestMs, each), Math.Max(slowestMs, each));
            }
            wantedLagMs = Math.Min(slowestMs, fastestMs + MostDelayMs) + 1.5 * TickMs;
        }
    }
}
