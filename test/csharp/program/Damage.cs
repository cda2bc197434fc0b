#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom.Tests
{
    /// <summary>Plays the vectors with a few bytes of one message changed. Any exception ends the program.</summary>
    internal static class Damage
    {
        public static object Inflict(List<Run> runs, int rounds)
        {
            var random = new Random(1);
            var stories = runs.Where(run => !run.Name.Contains(":")).ToList();
            var (reasons, mostBytes) = (new SortedSet<string>(), 0L);
            for (var round = 0; round < rounds; round++)
            {
                var run = stories[round % stories.Count];
                var messages = run.Steps.Where(step => step.ContainsKey("receive")).ToList();
                var victim = messages[random.Next(messages.Count)];
                var replay = new Replay(run);
                foreach (var step in run.Steps.TakeWhile(step => step != victim)) replay.Take(step);
                var damaged = Damaged(Convert.FromBase64String(Plain.Text(victim["receive"])), random);
                var before = GC.GetAllocatedBytesForCurrentThread();
                replay.Tell(SocketEvent.Binary(damaged));
                mostBytes = Math.Max(mostBytes, GC.GetAllocatedBytesForCurrentThread() - before);
                var following = run.Steps.SkipWhile(step => step != victim).Skip(1).Take(6);
                foreach (var step in following.Where(step => !step.ContainsKey("open"))) replay.Take(step);
                foreach (var mote in replay.Room.All<TrialGame.Mote>()) _ = (mote.Pose, mote.Mood);
                reasons.UnionWith(replay.Room.Stats.Rejected.Keys);
            }
            return new { reasons, mostBytes };
        }

        private static byte[] Damaged(byte[] bytes, Random random)
        {
            for (var left = random.Next(1, 4); left > 0; left--)
            {
                var place = random.Next(bytes.Length);
                bytes[place] = (byte)(
                    random.Next(3) switch
                    {
                        0 => random.Next(256),
                        1 => 0xff,
                        _ => bytes[place] ^ 1 << random.Next(8),
                    });
            }
            return random.Next(10) == 0 ? bytes.Take(random.Next(bytes.Length)).ToArray() : bytes;
        }
    }
}
