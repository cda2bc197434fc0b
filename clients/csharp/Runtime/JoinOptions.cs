#nullable enable
using System;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>Who joins, and through what. With no token and no guest key, the player is a new guest.</summary>
    public sealed class JoinOptions
    {
        /// <summary>The player's name, unless the token has one.</summary>
        public string? Name { get; set; }

        /// <summary>
        /// A token from your own server. Once it expires, the client cannot reconnect: prefer
        /// <see cref="TokenSource"/>.
        /// </summary>
        public string? Token { get; set; }

        /// <summary>
        /// Asked for a fresh token before each socket, with the room's name. For a match, the name is empty.
        /// </summary>
        public Func<string, Task<string>>? TokenSource { get; set; }

        /// <summary>
        /// The secret that makes a guest the same player. Store <see cref="Room.GuestKey"/>, and give it here next
        /// time.
        /// </summary>
        public string? GuestKey { get; set; }

        /// <summary>Replaces the socket, HTTP or the clock.</summary>
        public ClientPlatform? Platform { get; set; }
    }
}
