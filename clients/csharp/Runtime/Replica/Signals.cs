#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// One of a room's C# events. Raising it allocates nothing, and costs nothing while it has no handler.
    /// </summary>
    internal sealed class Signal<THandler, TArgs> where THandler : Delegate
    {
        private readonly Queue<TArgs> queued = new();
        private readonly Announcer announcer;
        private readonly Action<THandler, TArgs> invoke;
        private readonly Action announceNext;

        // Replaced whole, so that a handler may add and remove handlers.
        private THandler[] handlers = Array.Empty<THandler>();

        public Signal(Announcer announcer, Action<THandler, TArgs> invoke) =>
            (this.announcer, this.invoke, announceNext) = (announcer, invoke, AnnounceNext);

        public void Add(THandler? handler)
        {
            if (handler != null) handlers = handlers.Append(handler).ToArray();
        }

        public void Remove(THandler? handler)
        {
            var last = Array.LastIndexOf(handlers, handler);
            handlers = handlers.Where((_, place) => place != last).ToArray();
        }

        public void Queue(TArgs args)
        {
            if (handlers.Length == 0) return;
            queued.Enqueue(args);
            announcer.Queue(announceNext);
        }

        private void AnnounceNext()
        {
            var args = queued.Dequeue();
            foreach (var handler in handlers)
            {
                try
                {
                    invoke(handler, args);
                }
                catch (Exception error)
                {
                    announcer.Report(error);
                }
            }
        }
    }

    /// <summary>The events of <see cref="Room"/>, which has their meanings.</summary>
    internal sealed class Signals
    {
        public readonly Signal<Action<Entity>, Entity> Spawned;
        public readonly Signal<Action<Entity, FieldSet>, (Entity Entity, FieldSet Fields)> Changed, Corrected;
        public readonly Signal<Action<Entity, DespawnReason>, (Entity Entity, DespawnReason Reason)> Despawned;
        public readonly Signal<Action<GridPoint>, GridPoint> ChunkChanged;
        public readonly Signal<Action, bool> FrameApplied;
        public readonly Signal<Action<string>, string> Travelled;
        public readonly Signal<Action<RoomStatus, RoomException?>, (
            RoomStatus Status,
            RoomException? Reason)> StatusChanged;

        public Signals(Announcer announcer)
        {
            Spawned = new(announcer, (handler, entity) => handler(entity));
            Changed = new(announcer, (handler, args) => handler(args.Entity, args.Fields));
            Corrected = new(announcer, (handler, args) => handler(args.Entity, args.Fields));
            Despawned = new(announcer, (handler, args) => handler(args.Entity, args.Reason));
            ChunkChanged = new(announcer, (handler, coordinates) => handler(coordinates));
            FrameApplied = new(announcer, (handler, _) => handler());
            Travelled = new(announcer, (handler, room) => handler(room));
            StatusChanged = new(announcer, (handler, args) => handler(args.Status, args.Reason));
        }
    }
}
