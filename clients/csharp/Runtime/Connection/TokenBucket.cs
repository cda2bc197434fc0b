#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>Allows a sustained rate, with bursts.</summary>
    internal sealed class TokenBucket
    {
        private readonly double perMs, burst;
        private double tokens;
        private double? filledAtMs;

        public TokenBucket(double perSecond, double burst) =>
            (perMs, this.burst, tokens) = (perSecond / 1000, burst, burst);

        public bool TryTake(double nowMs)
        {
            tokens = Math.Min(burst, tokens + Math.Max(0, nowMs - filledAtMs ?? 0) * perMs);
            filledAtMs = Math.Max(nowMs, filledAtMs ?? nowMs);
            if (tokens < 1) return false;
            tokens--;
            return true;
        }
    }
}
