#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom.Tests
{
    /// <summary>Uses the classes of the game in odd-game.js, whose names fight C#.</summary>
    internal static class OddNames
    {
        public static IEnumerable<string> Sent()
        {
            var platform = new ScriptedPlatform();
            var options = new JoinOptions { Platform = platform };
            var room = Studio.Odd._3DSystemRoom.Join("ws://game.test/rooms/a", options, new(), new());
            room.Poll();
            platform.Sockets[0].Incoming.Enqueue(SocketEvent.Opened());
            room.Poll();
            return platform.Sent.Select(message => Convert.ToBase64String(message));
        }
    }
}
