#nullable enable
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>A client's counters, since it began to join.</summary>
    public sealed class RoomStats
    {
        private readonly Dictionary<string, int> rejected = new();

        internal RoomStats() { }

        /// <summary>The bytes of all messages from the room.</summary>
        public long BytesIn { get; internal set; }

        /// <summary>The bytes of all messages to the room.</summary>
        public long BytesOut { get; internal set; }

        /// <summary>The last heartbeat's round trip, with its wait for a poll.</summary>
        public double RoundTripMs { get; internal set; }

        /// <summary>One for each socket, and one for each resync.</summary>
        public int Snapshots { get; internal set; }

        /// <summary>How often the room disagreed with the prediction.</summary>
        public int Corrections { get; internal set; }

        /// <summary>Frames, records and events that were not applied, by reason.</summary>
        public IReadOnlyDictionary<string, int> Rejected => rejected;

        internal void Reject(string reason) => rejected[reason] = rejected.GetValueOrDefault(reason) + 1;
    }
}
