#nullable enable
using System;
using System.Linq;

namespace Edgeroom
{
    /// <summary>The URL of a room or of a server, and the others that follow from it.</summary>
    internal sealed class RoomUrl
    {
        private readonly bool isSecure;
        private readonly string authority, path, query;

        public RoomUrl(string url)
        {
            Uri.TryCreate(url, UriKind.Absolute, out var parsed);
            if (parsed is not { Scheme: "http" or "https" or "ws" or "wss" })
            {
                throw new RoomException("invalid_value", "The URL must start with http://, https://, ws:// or wss://.");
            }
            (isSecure, authority) = (parsed.Scheme is "https" or "wss", parsed.Authority);
            (path, query) = (parsed.AbsolutePath.TrimEnd('/'), parsed.Query.TrimStart('?'));
        }

        private RoomUrl(RoomUrl server, string path, string query) =>
            (isSecure, authority, this.path, this.query) = (server.isSecure, server.authority, path, query);

        public string RoomName
        {
            get
            {
                var name = Uri.UnescapeDataString(path.Substring(path.LastIndexOf('/') + 1));
                try
                {
                    return name.Normalize();
                }
                catch (ArgumentException)
                {
                    // .NET refuses some code points. Whether the name is allowed is for the server to say.
                    return name;
                }
            }
        }

        public Uri Socket =>
            new Uri($"{(isSecure ? "wss" : "ws")}://{authority}{path}{(query == "" ? "" : "?")}{query}");

        /// <summary>Of a server: one of its HTTP routes.</summary>
        public Uri Route(string route) => new Uri($"{(isSecure ? "https" : "http")}://{authority}{path}{route}");

        /// <summary>
        /// Of a server: a room that it has matched. Such a join creates no room, and is refused by a closed listing
        /// (MM1).
        /// </summary>
        public RoomUrl Matched(string room) =>
            new RoomUrl(this, $"{path}/rooms/{Uri.EscapeDataString(room)}", "matched");

        /// <summary>Of a room: another of the same server.</summary>
        public RoomUrl Sibling(string room)
        {
            var kept = query.Split('&').Where(parameter => parameter.Split('=')[0] != "matched");
            var folder = path.Substring(0, Math.Max(0, path.LastIndexOf('/')));
            return new RoomUrl(this, $"{folder}/{Uri.EscapeDataString(room)}", string.Join("&", kept));
        }
    }
}
