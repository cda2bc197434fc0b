#nullable enable

namespace Edgeroom
{
    /// <summary>What the game's <c>move</c> is told of one step.</summary>
    public readonly struct MoveContext
    {
        internal MoveContext(double dt, long tick, VoxelWorld world) => (Dt, Tick, World) = (dt, tick, world);

        /// <summary>The length of a tick, in seconds.</summary>
        public double Dt { get; }

        /// <summary>The tick in which the room is expected to run this step.</summary>
        public long Tick { get; }

        /// <summary>The cells that this client has.</summary>
        public VoxelWorld World { get; }
    }
}
