#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// Decides when the client speaks: commands at once, input at most once per step, and acknowledgements when they
    /// must.
    /// </summary>
    internal sealed class UpdateSender
    {
        private const int UpdateKind = 1;
        private const double Never = double.PositiveInfinity;

        // An acknowledgement waits this long for another message to ride on, since the platform bills each one.
        private const double AcknowledgeMs = 250;

        // A room places input in time by the clocks of this many of a client's latest messages.
        private const int ClockSamples = 8;

        private readonly PackWriter writer = new PackWriter();
        private readonly List<byte[]> changes = new(), presses = new(), commands = new();
        private readonly Replica replica;
        private readonly PlaybackClock playback;
        private readonly InputHistory inputs;
        private readonly Calls calls;
        private readonly EventQueue events;
        private readonly Dialer dialer;

        // Null while the room takes no updates.
        private TokenBucket? rate;
        private double acknowledgeAtMs = Never, inputAtMs = Never, inputSentAtMs = double.NegativeInfinity;
        private int clocksOwed;

        // How long the room lets an acknowledgement wait, and in which epoch it said so.
        private (double Ms, long Epoch) interval = (AcknowledgeMs, 0);

        public UpdateSender(
            Replica replica,
            PlaybackClock playback,
            InputHistory inputs,
            Calls calls,
            EventQueue events,
            Dialer dialer) =>
            (this.replica, this.playback, this.inputs, this.calls, this.events, this.dialer) =
                (replica, playback, inputs, calls, events, dialer);

        /// <summary>It keeps to half of the room's rate, so that messages bunched by the network still pass.</summary>
        public void Open(RoomLimits limits, double nowMs)
        {
            rate ??= new TokenBucket(limits.MessagesPerSecond / 2, Math.Max(1, limits.MessageBurst / 4));
            inputAtMs = nowMs;
        }

        public void Close() => (rate, clocksOwed, acknowledgeAtMs) = (null, 0, Never);

        /// <summary>A snapshot streams as fast as it is acknowledged, so its frames do not wait.</summary>
        public void Acknowledge(Frame? frame, double nowMs)
        {
            var waitMs = frame is null ? AcknowledgeMs : WaitAfter(frame);
            acknowledgeAtMs = Math.Min(acknowledgeAtMs, replica.IsStreaming ? nowMs : nowMs + waitMs);
        }

        /// <summary>Replaces all that the room has measured of this client's clock (CL2).</summary>
        public void RepeatClock(double nowMs)
        {
            clocksOwed = ClockSamples;
            Flush(nowMs);
        }

        /// <summary>
        /// Input that keeps changing, as a mouse's does, goes at the last moment that is in time for its step.
        /// </summary>
        public void InputChanged(double nowMs)
        {
            var wasQuiet = nowMs - inputSentAtMs >= playback.TickMs;
            inputAtMs = Math.Min(inputAtMs, wasQuiet ? nowMs : playback.StepAt(nowMs) * playback.TickMs);
        }

        /// <summary>Sends what is due.</summary>
        public void Flush(double nowMs)
        {
            while (rate != null && IsDue(nowMs) && rate.TryTake(nowMs)) Send(nowMs);
        }

        private bool IsDue(double nowMs) =>
            calls.HasUnsent || clocksOwed > 0 || nowMs >= acknowledgeAtMs || (inputs.HasUnsent && nowMs >= inputAtMs);

        // The room keeps results and durable events until they are acknowledged, so those never wait longer than usual.
        private double WaitAfter(Frame frame)
        {
            if (frame.Notes.AcknowledgeMs is { } askedMs) interval = (askedMs, frame.Epoch);
            else if (frame.IsSnapshot || frame.Epoch != interval.Epoch) interval = (AcknowledgeMs, frame.Epoch);
            return frame.Results.Length > 0 || Array.Exists(frame.Events, sent => sent.Sequence > 0)
                ? AcknowledgeMs
                : interval.Ms;
        }

        private void Send(double nowMs)
        {
            var hasInput = inputs.HasUnsent;
            if (hasInput) inputs.TakeUnsent(replica.Limits, changes, presses);
            else calls.TakeUnsent(commands);
            // Stamping input with when it was due has the room count the wait for a poll as jitter.
            var stampMs = hasInput ? Math.Max(Math.Min(nowMs, inputAtMs), nowMs - playback.TickMs) : nowMs;
            writer.List(10).Number(UpdateKind).Number(replica.Epoch).Number(replica.FrameNumber);
            writer.Number(calls.Answered).Number(events.Handled(nowMs));
            writer.Number(Math.Floor(Math.Max(0, stampMs))).Number(playback.DrawnTick);
            dialer.Send(writer.PackedList(changes).PackedList(presses).PackedList(commands).Finish());
            changes.Clear();
            presses.Clear();
            commands.Clear();
            (acknowledgeAtMs, clocksOwed) = (Never, Math.Max(0, clocksOwed - 1));
            if (!inputs.HasUnsent) inputAtMs = Never;
            if (hasInput) inputSentAtMs = nowMs;
        }
    }
}
