#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>A refusal or a failure, from the room or from this client.</summary>
    public sealed class RoomException : Exception
    {
        /// <summary>Makes an error with a stable code, and words that say what to do.</summary>
        public RoomException(string code, string message, Exception? cause = null) : base(message, cause) =>
            Code = code;

        /// <summary>
        /// What to branch on, such as <c>room_full</c> or a code of the game's own. Messages may change.
        /// </summary>
        public string Code { get; }
    }
}
