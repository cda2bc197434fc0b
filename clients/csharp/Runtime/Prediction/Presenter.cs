#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Decides where entities are drawn: the avatar ahead of the room, what is attached on its parent, and the rest
    /// behind the room, by interpolation. Time stands still between two polls, so all poses of one rendered frame
    /// agree.
    /// </summary>
    internal sealed class Presenter : IPoses
    {
        private readonly Replica replica;
        private readonly PlaybackClock playback;
        private readonly InputHistory inputs;
        private readonly AvatarPrediction? prediction;
        private double nowMs;

        // Goes up whenever poses have to be worked out again.
        private long moment = 1;

        public Presenter(Replica replica, PlaybackClock playback, InputHistory inputs, AvatarPrediction? prediction) =>
            (this.replica, this.playback, this.inputs, this.prediction) = (replica, playback, inputs, prediction);

        /// <summary>
        /// Applies a frame that the replica has checked, and has the clocks and the prediction follow it.
        /// </summary>
        public void Apply(Frame frame, double arrivedAtMs)
        {
            var tickMs = playback.TickMs;
            prediction?.BeforeFrame(arrivedAtMs);
            replica.Apply(frame, playback.DrawnTick);
            playback.Hear(frame, replica.Welcome?.TickRate ?? 1, arrivedAtMs);
            if (playback.TickMs != tickMs) inputs.Renumber(tickMs / playback.TickMs);
            if (frame.Notes.Pressed is { } pressed) inputs.Confirm(pressed);
            prediction?.AfterFrame(frame, arrivedAtMs);
            Draw(arrivedAtMs);
        }

        public void Draw(double atMs)
        {
            nowMs = atMs;
            playback.Draw(atMs);
            prediction?.Advance(atMs);
            moment++;
        }

        public double[] Of(EntityState entity) => PoseOf(entity, Limits.AttachmentDepth);

        private double[] PoseOf(EntityState entity, int depth)
        {
            if (entity.Drawn != null && entity.DrawnAt == moment) return entity.Drawn;
            var pose = entity.Drawn ??= new double[entity.Numbers.Length];
            // Marking it first also ends a cycle of attachments, which held-back records can leave for a moment.
            entity.DrawnAt = moment;
            if (prediction?.TryDraw(entity, pose, nowMs) != true)
            {
                replica.History.Rewind(entity, playback.DrawnTick, pose);
            }
            if (depth == 0 || entity.Tags.Attachment is not var (id, generation, offset)) return pose;
            if (replica.Entities.Shown(id, generation) is { } parent)
            {
                Attach(entity.Type, pose, parent.Type, PoseOf(parent, depth - 1), offset);
            }
            return pose;
        }

        // The offset turns with the parent's yaw, if everyone may see that (PR3).
        private static void Attach(
            WireType type,
            double[] pose,
            WireType parentType,
            double[] parentPose,
            double[] offset)
        {
            var yaw = parentType.PlaceOf("yaw");
            var turns = yaw >= 0
                && parentType.Fields[yaw] is
                {
                    IsPublic: true,
                    Kind: Kind.Angle or Kind.Fixed or Kind.Float or Kind.Int,
                };
            var (sin, cos) = turns ? (Math.Sin(parentPose[yaw]), Math.Cos(parentPose[yaw])) : (0, 1);
            void Place(string axis, double distance)
            {
                var (own, parent) = (type.PlaceOf(axis), parentType.PlaceOf(axis));
                if (own >= 0 && parent >= 0) pose[own] = parentPose[parent] + distance;
            }

            Place("x", offset[0] * cos + offset[2] * sin);
            Place("y", offset[1]);
            Place("z", offset[2] * cos - offset[0] * sin);
        }
    }
}
