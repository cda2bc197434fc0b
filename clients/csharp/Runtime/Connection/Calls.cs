#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// The commands that have no answer yet, in order. They are sent again after each snapshot, and the room runs each
    /// once (CM2).
    /// </summary>
    internal sealed class Calls
    {
        private readonly List<Call> waiting = new();

        // The answers that wait for the rest of a snapshot, in order.
        private readonly List<Action> withheld = new();
        private readonly Announcer announcer;
        private RoomLimits limits = RoomLimits.Usual;
        private int sent;

        public Calls(Announcer announcer) => this.announcer = announcer;

        /// <summary>The sequence of the last command whose result has come.</summary>
        public long Answered { get; private set; }

        /// <summary>A deploy may have lowered the room's limit since the calls were made.</summary>
        public bool HasUnsent => sent < Math.Min(waiting.Count, limits.UnansweredCommands);

        /// <summary>
        /// Throws if the call cannot be made. One of the two callbacks is given to the announcer later.
        /// </summary>
        public void Add(
            string name,
            Dictionary<string, object?> args,
            double viewTick,
            Action<object?> resolve,
            Action<RoomException> reject)
        {
            var packed = PackWriter.Pack(new object?[] { Answered + waiting.Count + 1, name, args, viewTick });
            if (!limits.Fits(packed.Length)) throw limits.TooLarge();
            CheckRoomForOne();
            waiting.Add(new Call(packed, resolve, reject));
        }

        /// <summary>
        /// For a call that is made between two rooms. It is refused once the next is whole, so that trying again cannot
        /// spin.
        /// </summary>
        public void RefuseOnArrival(Action<RoomException> reject)
        {
            CheckRoomForOne();
            withheld.Add(() => reject(Travelled()));
        }

        /// <summary>Adds as many as fit in one message.</summary>
        public void TakeUnsent(List<byte[]> commands)
        {
            for (var bytes = 0; HasUnsent; sent++)
            {
                var call = waiting[sent];
                // One that no longer fits keeps its number but loses its name, so the room gives its stored result or
                // refuses it.
                var packed = limits.Fits(call.Packed.Length)
                    ? call.Packed
                    : PackWriter.Pack(new object?[] { Answered + sent + 1, "", null, 0.0 });
                if (!limits.Fits(bytes += packed.Length) && commands.Count > 0) break;
                commands.Add(packed);
            }
        }

        public void SendAgain(RoomLimits current) => (limits, sent) = (current, 0);

        /// <summary>
        /// The room sends a command's effects with its result. But of one that ran before a snapshot it no longer knows
        /// what they were, so such a result is early: it waits until the snapshot is whole, and later ones wait behind
        /// it (CM3).
        /// </summary>
        public void Settle(Result[] results, bool areEarly)
        {
            foreach (var result in results)
            {
                if (result.Sequence != Answered + 1 || waiting.Count == 0) continue;
                var answer = AnswerOf(waiting[0], result);
                waiting.RemoveAt(0);
                (Answered, sent) = (result.Sequence, Math.Max(0, sent - 1));
                if (withheld.Count > 0 || (areEarly && result.Code is null)) withheld.Add(answer);
                else announcer.Complete(answer);
            }
        }

        public void ReleaseWithheld()
        {
            withheld.ForEach(announcer.Complete);
            withheld.Clear();
        }

        /// <summary>
        /// The player has gone to another room, where commands are numbered afresh. Those that have no result have not
        /// run.
        /// </summary>
        public void LeaveRoom(Result[] results)
        {
            ReleaseWithheld();
            Settle(results, areEarly: false);
            RejectAll(Travelled);
            Answered = 0;
        }

        public void Abandon(RoomException cause)
        {
            var problem =
                $"The connection ended ({cause.Code}) before the answer, so the command may or may not have run.";
            ReleaseWithheld();
            RejectAll(() => new RoomException("outcome_unknown", problem, cause));
        }

        private Action AnswerOf(Call call, Result result)
        {
            if (result.Code is null) return () => call.Resolve(result.Value);
            var wasNameless = result.Code == "unknown_command" && !limits.Fits(call.Packed.Length);
            var refusal = wasNameless
                ? limits.TooLarge()
                : new RoomException(result.Code, result.Value as string ?? result.Code);
            return () => call.Reject(refusal);
        }

        private void RejectAll(Func<RoomException> reason)
        {
            foreach (var call in waiting) announcer.Complete(() => call.Reject(reason()));
            waiting.Clear();
            sent = 0;
        }

        private void CheckRoomForOne()
        {
            if (waiting.Count + withheld.Count < limits.UnansweredCommands) return;
            throw new RoomException(
                "too_many_commands",
                $"{limits.UnansweredCommands} commands are unanswered already. Await some.");
        }

        private static RoomException Travelled() =>
            new RoomException(
                "travelled",
                "The player went to another room before this command could run. Call it again there.");

        private sealed class Call
        {
            public readonly byte[] Packed;
            public readonly Action<object?> Resolve;
            public readonly Action<RoomException> Reject;

            public Call(byte[] packed, Action<object?> resolve, Action<RoomException> reject) =>
                (Packed, Resolve, Reject) = (packed, resolve, reject);
        }
    }
}
