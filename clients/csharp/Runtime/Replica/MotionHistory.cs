#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// The last second's changes to every entity's numbers, in one ring. An earlier pose is the present one less the
    /// changes that came after it, so applying a frame costs a store per field, and an entity that nobody draws costs
    /// nothing more.
    /// </summary>
    internal sealed class MotionHistory
    {
        // Its length is a power of two. Positions count up for ever, and are taken modulo that.
        private Change[] ring = new Change[256];
        private long oldest, end;
        private double keptTicks;

        /// <summary>Forgets all motion.</summary>
        public void Restart(double tickRate) => (oldest, keptTicks) = (end, tickRate);

        /// <summary>Adds a change that runs evenly between two ticks.</summary>
        public void Add(EntityState entity, int place, double amount, double fromTick, long toTick)
        {
            while (oldest < end && At(oldest).ToTick < toTick - keptTicks) oldest++;
            if (end - oldest == ring.Length) Grow();
            At(end) = new Change
            {
                Previous = entity.LatestChange,
                Place = place,
                Amount = amount,
                FromTick = fromTick,
                ToTick = toTick,
            };
            entity.LatestChange = end++;
        }

        /// <summary>
        /// Fills in an entity's numbers as they were at a fractional tick. Those with nothing between two values step.
        /// </summary>
        public void Rewind(EntityState entity, double tick, double[] numbers)
        {
            var fields = entity.Type.Fields;
            entity.Rounded.CopyTo(numbers, 0);
            for (var at = entity.LatestChange; at >= oldest && At(at).ToTick > tick; at = At(at).Previous)
            {
                ref var change = ref At(at);
                var shareAhead = Math.Min(1, (change.ToTick - tick) / (change.ToTick - change.FromTick));
                numbers[change.Place] -= change.Amount * (
                    fields[change.Place].Scale?.IsContinuous == true ? shareAhead : 1);
            }
            for (var place = 0; place < numbers.Length; place++)
            {
                if (fields[place].Scale is { } scale) numbers[place] = scale.ShortWay(scale.Unround(numbers[place]));
            }
        }

        private ref Change At(long position) => ref ring[position & (ring.Length - 1)];

        private void Grow()
        {
            var longer = new Change[2 * ring.Length];
            for (var position = oldest; position < end; position++)
            {
                longer[position & (longer.Length - 1)] = At(position);
            }
            ring = longer;
        }

        private struct Change
        {
            /// <summary>The position of the same entity's change before this one.</summary>
            public long Previous;
            public int Place;
            public double Amount, FromTick, ToTick;
        }
    }
}
