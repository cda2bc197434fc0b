#nullable enable

namespace Edgeroom
{
    /// <summary>How far a client has come: no snapshot yet, some of its first, or all of it.</summary>
    internal enum Stage { Knocking, Streaming, Joined }

    /// <summary>
    /// Decides which lost sockets a client tries again after. A first join gives up soon, since a player is waiting.
    /// </summary>
    internal sealed class RetryPolicy
    {
        // A token source's tries at a token that is accepted.
        private const int TokenTries = 3;

        // For a first join: lost sockets once it has reached its room, and times that it is told to come back.
        private const int JoinLosses = 8, JoinReturns = 4;

        // A deploy takes up to five minutes to reach a room. A first join waits twice that (DP1).
        private const double OutdatedMs = 600_000;

        // An object takes its new code once it has been left alone for 10 s, which the usual waits would prevent.
        private const double UsualWaitMs = 5000, OutdatedWaitMs = 24_000;

        private readonly int tokenTries;
        private int refusals, joinLosses, joinReturns;
        private double? outdatedSinceMs;

        public RetryPolicy(bool canRenewToken) => tokenTries = canRenewToken ? TokenTries : 1;

        /// <summary>The room has accepted the client's credentials.</summary>
        public void Admitted() => refusals = 0;

        /// <summary>The most to wait before the next try, or null to give up.</summary>
        public double? LongestWaitMs(string code, Stage stage, double nowMs)
        {
            if (IsFinal(code) || (code == "unauthorized" && ++refusals >= tokenTries)) return null;
            if (stage != Stage.Joined && !KeepsJoining(code, stage, nowMs)) return null;
            // A client with a seat has to be back within its grace period.
            return code == "room_outdated" && stage == Stage.Knocking ? OutdatedWaitMs : UsualWaitMs;
        }

        private static bool IsFinal(string code) =>
            code is "replaced" or "kicked" or "seat_expired" or "room_closed"
                or "schema_mismatch" or "unsupported_protocol" or "forbidden_origin";

        private bool KeepsJoining(string code, Stage stage, double nowMs)
        {
            if (code == "room_outdated")
            {
                outdatedSinceMs ??= nowMs;
                joinLosses = 0;
                return nowMs - outdatedSinceMs < OutdatedMs;
            }
            if (stage == Stage.Streaming) return ++joinLosses <= JoinLosses;
            if (code is "restarted" or "timed_out" or "travelled") return ++joinReturns <= JoinReturns;
            // A room that restarts, as it does for a deploy, may drop a socket without a word.
            var isRestarting = joinReturns > 0 || outdatedSinceMs != null;
            return isRestarting && code == "unreachable" && ++joinLosses <= JoinLosses;
        }
    }
}
