#nullable enable

namespace Edgeroom
{
    /// <summary>Something that has happened to a socket.</summary>
    public readonly struct SocketEvent
    {
        private SocketEvent(Happening what, byte[]? bytes, string? text, int code) =>
            (What, Bytes, Words, CloseCode) = (what, bytes, text, code);

        internal enum Happening { Opened, Message, Closed }

        internal Happening What { get; }

        /// <summary>Null for a text message.</summary>
        internal byte[]? Bytes { get; }

        /// <summary>A text message, or a close's reason.</summary>
        internal string? Words { get; }

        internal int CloseCode { get; }

        /// <summary>The handshake has succeeded.</summary>
        public static SocketEvent Opened() => new SocketEvent(Happening.Opened, null, null, 0);

        /// <summary>A whole binary message has come. The room keeps the array.</summary>
        public static SocketEvent Binary(byte[] message) => new SocketEvent(Happening.Message, message, null, 0);

        /// <summary>A text message has come.</summary>
        public static SocketEvent Text(string message) => new SocketEvent(Happening.Message, null, message, 0);

        /// <summary>
        /// The socket has closed, with the server's code and reason. Without a close frame, give 1006 and what went
        /// wrong.
        /// </summary>
        public static SocketEvent Closed(int code, string reason) =>
            new SocketEvent(Happening.Closed, null, reason, code);
    }
}
