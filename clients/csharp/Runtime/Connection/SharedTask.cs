#nullable enable
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>
    /// An outcome that several parts of a game may await. .NET resumes only a task's first awaiter where the task
    /// completes, and the others later or on the thread pool, so each is given a task of its own.
    /// </summary>
    internal sealed class SharedTask
    {
        private readonly List<TaskCompletionSource<bool>> sources = new();
        private Task? outcome;

        public Task ForOneAwaiter()
        {
            if (outcome != null) return outcome;
            if (sources.Count < Limits.Awaiters) sources.Add(new TaskCompletionSource<bool>());
            return sources[^1].Task;
        }

        /// <summary>Only the first outcome counts.</summary>
        public void Complete(RoomException? failure = null)
        {
            if (outcome != null) return;
            outcome = failure is null ? Task.CompletedTask : Task.FromException(failure);
            foreach (var source in sources)
            {
                if (failure is null) source.SetResult(true);
                else source.SetException(failure);
                // Reading it keeps the tasks that a game only glanced at from each being reported as unobserved.
                _ = source.Task.Exception;
            }
            sources.Clear();
        }
    }
}
