#nullable enable

namespace Edgeroom
{
    /// <summary>Which room a client's next socket goes to, and why (XR3).</summary>
    internal sealed class Journey
    {
        // Forwards that are out of date could lead in a circle.
        private const int MostHops = 64;

        private RoomUrl start;

        // Of the first forward that a join was given.
        private string? ticket;
        private int hops;

        public Journey(RoomUrl start) => Url = this.start = start;

        public RoomUrl Url { get; private set; }

        /// <summary>What the next hello says: "follow" or "join" between two rooms, and otherwise null.</summary>
        public string? Forwarded { get; private set; }
        public string? StaleTicket { get; private set; }

        public bool IsUnderway => Forwarded != null;

        public void StartAt(RoomUrl url)
        {
            (Url, start, ticket) = (url, url, null);
            Arrive();
        }

        /// <summary>Returns false if the client has been sent on too often.</summary>
        public bool GoOn(TravelNotice notice, bool hasHadSeat)
        {
            if (!IsUnderway) ticket = notice.Ticket;
            (Url, Forwarded) = (start.Sibling(notice.Room), hasHadSeat ? "follow" : "join");
            return ++hops <= MostHops;
        }

        /// <summary>
        /// Returns whether a lost socket means that a new client goes back, to join its first room after all.
        /// </summary>
        public bool TurnBackAfter(string code)
        {
            var foundNoSeat = code is "seat_expired" or "room_closed" or "not_found";
            if (Forwarded != "join" || !foundNoSeat || ticket == StaleTicket) return false;
            (Url, Forwarded, StaleTicket, hops) = (start, null, ticket, 0);
            return true;
        }

        public void Arrive() => (Forwarded, StaleTicket, hops) = (null, null, 0);
    }
}
