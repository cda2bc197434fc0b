#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Edgeroom
{
    /// <summary>
    /// Holds the game's callbacks back until the client's state is whole, and keeps one that throws from harming the
    /// rest (RP9).
    /// </summary>
    internal sealed class Announcer
    {
        private readonly Queue<Action> announcements = new Queue<Action>(), completions = new Queue<Action>();
        private ExceptionDispatchInfo? unheard;

        public event Action<Exception>? Failed;

        public void Queue(Action announce) => announcements.Enqueue(announce);

        /// <summary>
        /// Queues the completion of a task. What awaits it then runs inside <see cref="FlushCompletions"/>.
        /// </summary>
        public void Complete(Action complete) => completions.Enqueue(complete);

        public void Flush()
        {
            while (announcements.Count > 0) announcements.Dequeue()();
        }

        /// <summary>
        /// Those that are queued meanwhile wait for the next flush, so a loop that calls again on each failure cannot
        /// spin.
        /// </summary>
        public void FlushCompletions()
        {
            for (var left = completions.Count; left > 0; left--) completions.Dequeue()();
        }

        public void Report(Exception error)
        {
            try
            {
                if (Failed is null) unheard ??= ExceptionDispatchInfo.Capture(error);
                else Failed(error);
            }
            catch (Exception another)
            {
                unheard ??= ExceptionDispatchInfo.Capture(another);
            }
        }

        /// <summary>Throws the first exception that no handler has heard of.</summary>
        public void ThrowUnheard()
        {
            var error = unheard;
            unheard = null;
            error?.Throw();
        }
    }
}
