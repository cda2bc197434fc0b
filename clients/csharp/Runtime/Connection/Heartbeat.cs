#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// When one socket is pinged, what its round trip is, and whether it has failed a probe (CL2). It sends nothing
    /// itself.
    /// </summary>
    internal sealed class Heartbeat
    {
        private const double IntervalMs = 5000;

        // How long a probed socket may be silent, unless its link is known to be slow.
        private const double ProbeMs = 2200;

        private double pingDueMs = double.NegativeInfinity, pingedAtMs, pieceMs;
        private int unanswered;

        // The last two, since a sleep may have stretched one of them.
        private double? roundTripMs, earlierRoundTripMs;

        // Null unless a probe is waiting for its answer.
        private double? probedSinceMs;

        /// <summary>Returns whether to send a ping now.</summary>
        public bool TakePing(double nowMs)
        {
            if (nowMs < pingDueMs) return false;
            (pingDueMs, pingedAtMs) = (double.PositiveInfinity, nowMs);
            unanswered++;
            return true;
        }

        /// <summary>A socket that is still opening has to open in the same time.</summary>
        public void Probe(double nowMs) => (probedSinceMs, pingDueMs) = (nowMs, nowMs);

        public bool HasFailedProbe(double nowMs)
        {
            var slowestMs = Math.Max(pieceMs, Math.Min(roundTripMs ?? 0, earlierRoundTripMs ?? double.MaxValue));
            return nowMs - probedSinceMs > Math.Max(ProbeMs, 2 * slowestMs);
        }

        /// <summary>
        /// On a slow link the answer queues behind frames, and each of those shows that it is worth waiting.
        /// </summary>
        public void HearAnything(double nowMs)
        {
            if (probedSinceMs != null) probedSinceMs = nowMs;
        }

        /// <summary>A slow link is silent for as long as one piece takes.</summary>
        public void HearPiece(double tookMs) => pieceMs = tookMs;

        /// <summary>
        /// Answers come in order. Only the last ping is timed, since an earlier one may be from before a sleep.
        /// </summary>
        public (double RoundTripMs, bool EndsProbe)? HearPong(double nowMs)
        {
            // A probe whose own ping has yet to go proves nothing by an older answer.
            if (unanswered == 0 || --unanswered > 0 || pingDueMs <= nowMs) return null;
            var answer = (RoundTripMs: nowMs - pingedAtMs, EndsProbe: probedSinceMs != null);
            (earlierRoundTripMs, roundTripMs, probedSinceMs) = (roundTripMs, answer.RoundTripMs, null);
            (pieceMs, pingDueMs) = (Math.Min(pieceMs, answer.RoundTripMs), nowMs + IntervalMs);
            return answer;
        }
    }
}
