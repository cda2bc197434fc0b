#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>A chunk's material ids: one for each cell, or a single one for all of them.</summary>
    internal static class BlockReader
    {
        public const int Cells = 4096;

        private const int Keep = 0, Row = 1, Layer = 2, Literal = 3;

        /// <summary>
        /// Reads a patch, which leaves <paramref name="before"/> as it is. A whole chunk is a patch from nothing.
        /// </summary>
        public static ushort[] ReadPatch(ByteReader reader, ushort[]? before, int materialCount)
        {
            var form = reader.U8();
            if (form == 0) return ReadBlock(reader, materialCount);
            if (form != 1 || before is null) throw Plain.Damaged("A patch has an unknown form, or no block to change.");
            var cells = new ushort[Cells];
            if (before.Length == 1) cells.AsSpan().Fill(before[0]);
            else before.CopyTo(cells, 0);
            return ReadRuns(reader, ReadPalette(reader, materialCount), cells, mayKeep: true);
        }

        private static ushort[] ReadBlock(ByteReader reader, int materialCount)
        {
            var palette = ReadPalette(reader, materialCount);
            if (palette.Length == 0) throw Plain.Damaged("A block has no materials.");
            if (palette.Length == 1) return palette;
            return reader.U8() switch
            {
                0 => ReadRuns(reader, palette, new ushort[Cells], mayKeep: false),
                1 => ReadPacked(reader, palette),
                _ => throw Plain.Damaged("A block has an unknown form."),
            };
        }

        private static ushort[] ReadPalette(ByteReader reader, int materialCount)
        {
            var count = reader.Varint();
            if (count > Math.Min(Cells, reader.Remaining)) throw Plain.Damaged("A palette is larger than its block.");
            var palette = new ushort[count];
            for (var i = 0; i < count; i++)
            {
                var id = reader.Varint();
                palette[i] = id < materialCount ? (ushort)id : throw Plain.Damaged($"There is no material {id}.");
            }
            return palette;
        }

        private static ushort[] ReadPacked(ByteReader reader, ushort[] palette)
        {
            var cells = new ushort[Cells];
            var bits = 1;
            while (1 << bits < palette.Length) bits++;
            for (int i = 0, pending = 0, pendingBits = 0; i < Cells; i++, pending >>= bits, pendingBits -= bits)
            {
                for (; pendingBits < bits; pendingBits += 8) pending |= reader.U8() << pendingBits;
                var place = pending & ((1 << bits) - 1);
                cells[i] = place < palette.Length
                    ? palette[place]
                    : throw Plain.Damaged("A cell is outside its palette.");
            }
            return cells;
        }

        private static ushort[] ReadRuns(ByteReader reader, ushort[] palette, ushort[] cells, bool mayKeep)
        {
            for (var i = 0; i < Cells;)
            {
                var end = i + 1 + Math.DivRem(reader.Varint(), palette.Length + Literal, out var symbol);
                var back = symbol == Row ? 16 : symbol == Layer ? 256 : 0;
                if (end > Cells) throw Plain.Damaged("A run passes the end of its block.");
                if (i < back || (symbol == Keep && !mayKeep)) throw Plain.Damaged("A run has nothing to copy.");
                // One cell at a time, since a run may copy from itself.
                for (; i < end; i++) cells[i] = symbol >= Literal ? palette[symbol - Literal] : cells[i - back];
            }
            return cells;
        }
    }
}
