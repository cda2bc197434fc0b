#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// Gives each of the game's events to its handlers once and in order, and holds it while there are none (CM5).
    /// </summary>
    internal sealed class EventQueue
    {
        // An event that waits for a handler is left unacknowledged this long, so that a game which restarts meanwhile
        // gets it.
        private const double UnacknowledgedMs = 10_000;

        private readonly List<(string Name, Delegate Handler, Action<object?, Visit> Call)> handlers = new();
        private readonly List<(SentEvent Event, Visit Visit, double AtMs)> waiting = new();
        private readonly HashSet<string> names;
        private readonly Announcer announcer;
        private readonly RoomStats stats;
        private long last;
        private bool hasNewHandler;

        public EventQueue(Schema schema, Announcer announcer, RoomStats stats) =>
            (names, this.announcer, this.stats) =
                (new HashSet<string>(schema.Events.Select(shape => shape.Name)), announcer, stats);

        public void Add(string name, Delegate? handler, Action<object?, Visit> call)
        {
            if (handler is null) return;
            handlers.Add((name, handler, call));
            hasNewHandler = true;
        }

        public void Remove(string name, Delegate handler)
        {
            var place = handlers.FindLastIndex(each => each.Name == name && each.Handler.Equals(handler));
            if (place >= 0) handlers.RemoveAt(place);
        }

        /// <summary>The last event that the room may forget.</summary>
        public long Handled(double nowMs)
        {
            foreach (var (sent, _, atMs) in waiting)
            {
                if (sent.Sequence > Math.Max(0, last - Limits.WaitingEvents) && nowMs - atMs < UnacknowledgedMs)
                {
                    return sent.Sequence - 1;
                }
            }
            return last;
        }

        /// <summary>
        /// A game may add its handlers only once it has joined, so until then many more events may wait.
        /// </summary>
        public void Receive(SentEvent[] events, Visit visit, double nowMs, bool isJoining)
        {
            foreach (var sent in events)
            {
                if (sent.Sequence > 0 && sent.Sequence <= last) continue;
                DeliverWaiting();
                last = Math.Max(last, sent.Sequence);
                if (!names.Contains(sent.Name) || Deliver(sent, visit)) continue;
                waiting.Add((sent, visit, nowMs));
                if (waiting.Count > (isJoining ? Limits.JoiningEvents : Limits.WaitingEvents)) DropOne();
            }
        }

        /// <summary>Gives new handlers the events that have waited for them. Returns whether there were any.</summary>
        public bool DeliverWaiting()
        {
            var before = waiting.Count;
            while (hasNewHandler)
            {
                hasNewHandler = false;
                for (var place = 0; place < waiting.Count && !hasNewHandler;)
                {
                    if (Deliver(waiting[place].Event, waiting[place].Visit)) waiting.RemoveAt(place);
                    else place++;
                }
            }
            return waiting.Count < before;
        }

        /// <summary>
        /// The next room numbers its events afresh. Those that wait for a handler stay, with nothing to acknowledge.
        /// </summary>
        public void LeaveRoom()
        {
            last = 0;
            for (var i = 0; i < waiting.Count; i++)
            {
                waiting[i] = (waiting[i].Event, waiting[i].Visit, double.NegativeInfinity);
            }
        }

        private bool Deliver(SentEvent sent, Visit visit)
        {
            var listening = handlers.FindAll(each => each.Name == sent.Name);
            foreach (var (_, _, call) in listening)
            {
                try
                {
                    call(sent.Payload, visit);
                }
                catch (Exception error)
                {
                    announcer.Report(error);
                }
            }
            return listening.Count > 0;
        }

        // A volatile event goes before any durable one does.
        private void DropOne()
        {
            waiting.RemoveAt(Math.Max(0, waiting.FindIndex(each => each.Event.Sequence == 0)));
            stats.Reject("unhandled_event");
        }
    }
}
