#nullable enable

namespace Edgeroom
{
    /// <summary>Where a client's connection stands.</summary>
    public enum RoomStatus
    {
        /// <summary>The first view is not whole yet. Calls and input wait for the room.</summary>
        Joining,

        /// <summary>The view is whole, and frames are coming.</summary>
        Connected,

        /// <summary>
        /// The socket was lost, and the client is getting another. The view stays as it was, and calls wait.
        /// </summary>
        Reconnecting,

        /// <summary>The client has left, or was refused for good. Join again to play on.</summary>
        Closed,
    }
}
