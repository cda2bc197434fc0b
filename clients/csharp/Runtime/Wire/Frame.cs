#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// A snapshot, or a tick's changes. Its sections are views of the message, and have no array when absent.
    /// </summary>
    internal sealed class Frame
    {
        public bool IsSnapshot;
        public long Epoch, Tick, Number;
        public ArraySegment<byte> Motion, Records, Chunks;
        public Own? Own;
        public Result[] Results = Array.Empty<Result>();
        public SentEvent[] Events = Array.Empty<SentEvent>();
        public Notes Notes = Notes.None;
    }

    /// <summary>The client's step that a tick ran, and the avatar's rounded fields again as exact numbers.</summary>
    internal sealed class Own
    {
        public readonly long Step;
        public readonly double[] Exact;

        public Own(object? plain)
        {
            var items = Plain.List(plain, 2);
            Step = Plain.Integer(items[0]);
            Exact = Array.ConvertAll(Plain.List(items[1]), Plain.Number);
        }
    }

    /// <summary>
    /// A command's outcome: its value when <see cref="Code"/> is null, and otherwise the refusal's message.
    /// </summary>
    internal readonly struct Result
    {
        public readonly long Sequence;
        public readonly string? Code;
        public readonly object? Value;

        private Result(object?[] items)
        {
            Sequence = Plain.Count(items[0]);
            Code = items[1] is null ? null : Plain.Text(items[1]);
            Value = items[2];
        }

        public static Result[] ListOf(object? plain) =>
            plain is null
                ? Array.Empty<Result>()
                : Array.ConvertAll(Plain.List(plain), row => new Result(Plain.List(row, 3)));
    }

    /// <summary>A volatile event has the sequence 0.</summary>
    internal readonly struct SentEvent
    {
        public readonly long Sequence;
        public readonly string Name;
        public readonly object? Payload;

        private SentEvent(object?[] items) =>
            (Sequence, Name, Payload) = (Plain.Count(items[0]), Plain.Text(items[1]), items[2]);

        public static SentEvent[] ListOf(object? plain) =>
            plain is null
                ? Array.Empty<SentEvent>()
                : Array.ConvertAll(Plain.List(plain), row => new SentEvent(Plain.List(row, 3)));
    }

    /// <summary>The answer to a hello that named another schema.</summary>
    internal sealed class SchemaOffer
    {
        public object? Schema;
        public long Fingerprint;

        /// <summary>Whether the room is about to be updated (DP1).</summary>
        public bool IsOutdated;
    }

    /// <summary>The last message on a socket whose player has gone to another room (XR3).</summary>
    internal sealed class TravelNotice
    {
        public string Room = "", Ticket = "";
        public Result[] Results = Array.Empty<Result>();
    }

    /// <summary>A stretch of the bytes of one long frame.</summary>
    internal sealed class Piece
    {
        public long Epoch, Number, Index, Count;
        public ArraySegment<byte> Bytes;
    }
}
