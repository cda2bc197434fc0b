#nullable enable

namespace Edgeroom
{
    /// <summary>What this client holds at most. Each comment gives the outcome past the limit.</summary>
    internal static class Limits
    {
        /// <summary>
        /// A frame that is joined from pieces, and the messages that wait for a poll. The socket is given up.
        /// </summary>
        public const int FrameBytes = 128 << 20;

        /// <summary>An HTTP answer. The request fails with <c>unreachable</c>.</summary>
        public const int AnswerBytes = 4 << 20;

        /// <summary>Messages read in one poll. The rest wait for the next.</summary>
        public const int MessagesPerPoll = 4096;

        /// <summary>Presses that wait for the room. Setting input throws <c>too_many_presses</c>.</summary>
        public const int WaitingPresses = 256;

        /// <summary>
        /// Events that wait for a handler, after and during the join. The oldest is dropped and counted.
        /// </summary>
        public const int WaitingEvents = 256, JoiningEvents = 16_384;

        /// <summary>Tasks for one join or leave. Those who ask later share the last.</summary>
        public const int Awaiters = 4096;

        /// <summary>A key of a map, in code points. Refused with <c>invalid_value</c>.</summary>
        public const int KeyLength = 512;

        /// <summary>The attachments between an entity and its root. Those further up are not followed.</summary>
        public const int AttachmentDepth = 16;

        // No room sends more than the rest, so a frame that does is refused as damaged.
        public const int Nesting = 64;
        public const int FieldsPerType = 64;
        public const int ChunksPerFrame = 65_536;
        public const int Materials = 65_536;
        public const int Coordinate = 1 << 20;
        public const int OverlayChunks = 1024;
        public const int TickRate = 1000;
        public const long SafeInteger = (1L << 53) - 1;
    }
}
