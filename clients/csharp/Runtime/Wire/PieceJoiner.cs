#nullable enable
using System;
using System.IO;

namespace Edgeroom
{
    /// <summary>
    /// Puts one socket's pieces together, a frame at a time. It holds only bytes that have come, whatever a piece
    /// claims.
    /// </summary>
    internal sealed class PieceJoiner
    {
        private Piece? first;
        private MemoryStream joined = new MemoryStream();

        /// <summary>How many pieces there are so far of the frame in hand.</summary>
        public int Pieces { get; private set; }

        /// <summary>Gives the frame's bytes once this piece completes them.</summary>
        public ArraySegment<byte>? Add(Piece piece)
        {
            if (piece.Index == 0) Begin(piece);
            var follows = first != null
                && (piece.Epoch, piece.Number, piece.Count) == (first.Epoch, first.Number, first.Count);
            if (!follows || piece.Index != Pieces || joined.Length + piece.Bytes.Count > Limits.FrameBytes)
            {
                Begin(null);
                throw Plain.Damaged("A piece does not follow the one before it.");
            }
            joined.Write(piece.Bytes);
            if (++Pieces < piece.Count) return null;
            var whole = new ArraySegment<byte>(joined.GetBuffer(), 0, (int)joined.Length);
            Begin(null);
            return whole;
        }

        private void Begin(Piece? piece) => (first, joined, Pieces) = (piece, new MemoryStream(), 0);
    }
}
