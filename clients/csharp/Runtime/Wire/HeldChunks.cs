#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>The list of chunks that a client holds, as a hello, a resync and a welcome carry it.</summary>
    internal static class HeldChunks
    {
        /// <summary>Those past <paramref name="mostBytes"/> are left out, and the room sends them again.</summary>
        public static byte[] Encode(IEnumerable<Chunk> chunks, double mostBytes)
        {
            var bytes = new List<byte>();
            long previous = 0;
            foreach (var chunk in chunks.OrderBy(chunk => chunk.Key))
            {
                if (bytes.Count > mostBytes) break;
                AddVarint(bytes, chunk.Key - previous);
                AddVarint(bytes, chunk.Version);
                previous = chunk.Key;
            }
            return bytes.ToArray();
        }

        public static Dictionary<long, long> Decode(byte[] bytes)
        {
            var versions = new Dictionary<long, long>();
            var reader = new ByteReader().Open(bytes);
            for (long key = 0; reader.Remaining > 0;)
            {
                key += reader.Varint();
                versions[key] = reader.Varint();
            }
            return versions;
        }

        private static void AddVarint(List<byte> bytes, long value)
        {
            for (; value >= 0x80; value >>= 7) bytes.Add((byte)(value | 0x80));
            bytes.Add((byte)value);
        }
    }
}
