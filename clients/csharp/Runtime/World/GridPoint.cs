#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>The coordinates of a cell, or of a chunk. Y is up.</summary>
    public readonly struct GridPoint : IEquatable<GridPoint>
    {
        /// <summary>Makes a point.</summary>
        public GridPoint(int x, int y, int z) => (X, Y, Z) = (x, y, z);

        /// <summary>Along the first level axis.</summary>
        public int X { get; }

        /// <summary>Upwards.</summary>
        public int Y { get; }

        /// <summary>Along the second level axis.</summary>
        public int Z { get; }

        /// <inheritdoc/>
        public bool Equals(GridPoint other) => (X, Y, Z) == (other.X, other.Y, other.Z);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is GridPoint other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(X, Y, Z);

        /// <inheritdoc/>
        public override string ToString() => FormattableString.Invariant($"{X},{Y},{Z}");
    }
}
