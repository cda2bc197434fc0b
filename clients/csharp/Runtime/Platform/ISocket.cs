#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// One WebSocket, as a room needs it. It is used only from the thread that polls, and must not block.
    /// </summary>
    /// <remarks><see cref="IDisposable.Dispose"/> closes it, after what has been sent.</remarks>
    public interface ISocket : IDisposable
    {
        /// <summary>
        /// Takes the oldest thing that has happened: an opening, then messages, and last a close, also if it never
        /// opened.
        /// </summary>
        bool TryReceive(out SocketEvent received);

        /// <summary>Sends a binary message. The socket may keep the array.</summary>
        void Send(byte[] message);

        /// <summary>Sends a text message.</summary>
        void Send(string message);
    }
}
