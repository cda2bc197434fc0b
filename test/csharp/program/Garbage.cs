#nullable enable
using System;
using System.Linq;
using TrialGame;

namespace Edgeroom.Tests
{
    /// <summary>What a steady frame allocates, with a handler of changes and every entity drawn.</summary>
    internal static class Garbage
    {
        private const int MeasuredFrames = 10;

        public static double PerFrame(Run run)
        {
            var replay = new Replay(run);
            var drawn = 0.0;
            replay.Room.Changed += (_, fields) => drawn += fields.Contains("x") ? 1 : 0;
            var measured = run.Steps.Where(step => step.ContainsKey("receive")).Reverse().Take(MeasuredFrames).ToList();
            var bytes = 0L;
            foreach (var step in run.Steps)
            {
                var message = step.At("receive") is string text ? Convert.FromBase64String(text) : null;
                var before = GC.GetAllocatedBytesForCurrentThread();
                if (message is null) replay.Take(step);
                else replay.Tell(SocketEvent.Binary(message));
                var motes = replay.Room.All<Mote>();
                for (var i = 0; i < motes.Count; i++) drawn += motes[i].Pose.X + motes[i].Heat;
                if (measured.Contains(step)) bytes += GC.GetAllocatedBytesForCurrentThread() - before;
            }
            return drawn > 0 && replay.Room.Stats.Rejected.Count == 0
                ? bytes / (double)MeasuredFrames
                : throw new InvalidOperationException("Nothing moved.");
        }
    }
}
