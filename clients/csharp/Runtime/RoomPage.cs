#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>A room as a server's directory lists it.</summary>
    public sealed class ListedRoom
    {
        internal ListedRoom(Dictionary<string, object?> keys)
        {
            Name = Plain.Text(keys.At("name"));
            Tags = Plain.Object(keys.At("tags")).ToDictionary(tag => tag.Key, tag => Plain.Text(tag.Value));
            Players = (int)Plain.Count(keys.At("players"));
            MaxPlayers = (int)Plain.Count(keys.At("maxPlayers"));
        }

        /// <summary>Join it at <c>/rooms/</c> and this name, escaped.</summary>
        public string Name { get; }

        /// <summary>What the room says of itself, such as its mode.</summary>
        public IReadOnlyDictionary<string, string> Tags { get; }

        /// <summary>Seats taken, those kept for dropped players included.</summary>
        public int Players { get; }

        /// <summary>Seats in all.</summary>
        public int MaxPlayers { get; }
    }

    /// <summary>One page of a server's open rooms.</summary>
    public sealed class RoomPage
    {
        private RoomPage(Dictionary<string, object?> keys)
        {
            Rooms = Array.ConvertAll(Plain.List(keys.At("rooms")), room => new ListedRoom(Plain.Object(room)));
            Cursor = keys.At("cursor") as string;
        }

        /// <summary>The rooms on this page.</summary>
        public IReadOnlyList<ListedRoom> Rooms { get; }

        /// <summary>Give it to <see cref="Fetch"/> for the next page. Null on the last.</summary>
        public string? Cursor { get; }

        /// <summary>
        /// Asks for the open rooms that have all of some tags. It belongs to no room, so it completes without a poll.
        /// </summary>
        /// <exception cref="RoomException">The server refused, or gave no answer.</exception>
        public static async Task<RoomPage> Fetch(
            string serverUrl,
            IReadOnlyDictionary<string, string>? tags = null,
            string? cursor = null,
            ClientPlatform? platform = null,
            CancellationToken cancellation = default)
        {
            var query = $"?tags={Uri.EscapeDataString(Json.Write(Matchmaker.PlainTags(tags)))}";
            if (cursor != null) query += $"&cursor={Uri.EscapeDataString(cursor)}";
            var url = new RoomUrl(serverUrl).Route($"/rooms{query}");
            string body;
            try
            {
                body = await (platform ?? new ClientPlatform()).Request(url, null, cancellation);
            }
            catch (Exception cause) when (!cancellation.IsCancellationRequested)
            {
                throw HttpAnswer.Missing(url, cause);
            }
            return new RoomPage(HttpAnswer.Read(url, body, "rooms"));
        }
    }
}
