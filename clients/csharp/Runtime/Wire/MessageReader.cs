#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Decodes what a room sends down to its outline. The binary sections are checked where they are used.
    /// </summary>
    internal sealed class MessageReader
    {
        private const int Snapshot = 0, Changes = 1, Offer = 2, Stretch = 3, Travel = 4, Moving = 5;

        private readonly PackReader pack = new PackReader();
        private int partsLeft;

        /// <summary>
        /// Gives a <see cref="Frame"/>, <see cref="SchemaOffer"/>, <see cref="Piece"/> or <see cref="TravelNotice"/>.
        /// </summary>
        public object Read(ArraySegment<byte> bytes)
        {
            pack.Open(bytes);
            partsLeft = pack.ListLength();
            var kind = Count();
            object message = kind switch
            {
                Snapshot or Changes or Moving => ReadFrame(kind),
                Offer => new SchemaOffer { Schema = Value(), Fingerprint = Count(), IsOutdated = Value() is true },
                Stretch =>
                    new Piece { Epoch = Count(), Number = Count(), Index = Count(), Count = Count(), Bytes = Binary() },
                Travel =>
                    new TravelNotice
                    {
                        Room = Plain.Text(Value()),
                        Ticket = Plain.Text(Value()),
                        Results = Result.ListOf(Value()),
                    },
                _ => throw Plain.Damaged("A message is of no known kind."),
            };
            while (partsLeft > 0) Value();
            return pack.IsAtEnd ? message : throw Plain.Damaged("There are bytes after a message's end.");
        }

        private Frame ReadFrame(long kind) => new Frame
        {
            IsSnapshot = kind == Snapshot,
            Epoch = Count(),
            Tick = Count(),
            Number = Count(),
            Motion = kind == Moving ? Binary() : default,
            Records = Binary(),
            Own = Value() is { } own ? new Own(own) : null,
            Results = Result.ListOf(Value()),
            Events = SentEvent.ListOf(Value()),
            Chunks = Binary(),
            Notes = Value() is { } notes ? new Notes(Plain.Object(notes)) : Notes.None,
        };

        private long Count() => partsLeft-- > 0 ? pack.Count() : throw Plain.Damaged("A message ends too early.");

        // A part that is left off the end is nil.
        private object? Value() => partsLeft-- > 0 ? pack.Value() : null;

        private ArraySegment<byte> Binary() => partsLeft-- > 0 ? pack.BinaryOrNil() : default;
    }
}
