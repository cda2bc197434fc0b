#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>Who a client is and what it joins with: the options of a join, checked and copied.</summary>
    internal sealed class Introduction
    {
        private readonly Func<string, Task<string>>? tokenSource;
        private readonly string? token;

        public Introduction(
            GameDefinition game,
            JoinOptions options,
            Dictionary<string, object?> args,
            Dictionary<string, object?> settings)
        {
            // With none given, the room's own defaults count.
            if (args.Count > 0) ValueCheck.Fields(game.JoinArgs, args, "args");
            if (settings.Count > 0) ValueCheck.Fields(game.Settings, settings, "settings");
            (Name, Args, Settings, token, tokenSource) =
                (options.Name, args, settings, options.Token, options.TokenSource);
            if (token is null && tokenSource is null) GuestKey = options.GuestKey ?? NewGuestKey();
        }

        public string? Name { get; }
        public Dictionary<string, object?> Args { get; }
        public Dictionary<string, object?> Settings { get; }

        /// <summary>Null for a player with a token.</summary>
        public string? GuestKey { get; }

        public bool CanRenewToken => tokenSource != null;

        /// <summary>
        /// The guest key or a token. Its callers poll the task, so nothing of theirs runs on another thread.
        /// </summary>
        public Task<string> Credential(string roomName)
        {
            try
            {
                return tokenSource?.Invoke(roomName) ?? Task.FromResult(token ?? GuestKey ?? "");
            }
            catch (Exception error)
            {
                return Task.FromException<string>(error);
            }
        }

        /// <summary>
        /// A credential travels as a subprotocol, the one header that every WebSocket library lets its user set.
        /// </summary>
        public string[] Subprotocols(string credential)
        {
            var base64 = Convert.ToBase64String(Encoding.UTF8.GetBytes(credential));
            var base64Url = base64.Replace('+', '-').Replace('/', '_').TrimEnd('=');
            return new[] { "edgeroom.2", (GuestKey is null ? "token." : "guest.") + base64Url };
        }

        private static string NewGuestKey()
        {
            var secret = new byte[16];
            using var random = RandomNumberGenerator.Create();
            random.GetBytes(secret);
            return string.Concat(secret.Select(each => each.ToString("x2")));
        }
    }
}
