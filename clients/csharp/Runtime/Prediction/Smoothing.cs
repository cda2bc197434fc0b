#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// When a prediction changes, the difference is not shown at once: it is added back to the pose, and fades out.
    /// </summary>
    internal sealed class Smoothing
    {
        private const double HalfLifeMs = 60;

        // Less than this is not worth drawing.
        private const double LeastOffset = 1e-6;

        private readonly double[] offsets = new double[Limits.FieldsPerType];
        private double sinceMs;

        /// <summary>
        /// Has what was being drawn at <paramref name="from"/> go on from there, though it now belongs at
        /// <paramref name="to"/>.
        /// </summary>
        public void Begin(Spec[] fields, double[] from, double[] to, double nowMs)
        {
            sinceMs = nowMs;
            for (var place = 0; place < fields.Length; place++)
            {
                offsets[place] = fields[place] is { IsVolatile: true, Scale: { IsContinuous: true } scale }
                    ? scale.ShortWay(from[place] - to[place])
                    : 0;
            }
        }

        public void Cancel() => Array.Clear(offsets, 0, offsets.Length);

        public void Apply(double[] pose, int count, double nowMs)
        {
            var left = Math.Pow(0.5, (nowMs - sinceMs) / HalfLifeMs);
            for (var place = 0; place < count; place++)
            {
                if (Math.Abs(offsets[place] * left) > LeastOffset) pose[place] += offsets[place] * left;
            }
        }
    }
}
