import { type ChunkChange, readChunkSection } from "../../protocol/wire-1/chunks.ts";
import { chunkAt, chunkKey } from "../../voxel/keys.ts";
import type { Box, Material, Point } from "../../voxel/types.ts";
import { ReplicaWorld } from "./world.ts";

/** The client's chunks: only what the room has sent, with the rest `loading`. */
export class ReplicaTerrain {
  world: ReplicaWorld;
  /** The version of each chunk that is here. */
  readonly versions = new Map<number, number>();
  private readonly corrupt = new Set<number>();
  private readonly onChunk: (coordinates: Point) => void;

  constructor(materials: readonly Material[], onChunk: (coordinates: Point) => void) {
    this.onChunk = onChunk;
    this.world = this.createWorld(materials, undefined);
  }

  private createWorld(materials: readonly Material[], bounds: Box | undefined): ReplicaWorld {
    const load = (cx: number, cy: number, cz: number) =>
      this.corrupt.has(chunkKey(cx, cy, cz)) ? "corrupt" : "loading";
    return new ReplicaWorld(materials, bounds, load);
  }

  /** Keeps only the chunks that a snapshot vouches for. New bounds make a new world. */
  keepOnly(held: Map<number, number>, bounds: Box | undefined): void {
    const { world } = this;
    for (const key of [...this.corrupt, ...this.versions.keys()]) {
      if (!held.has(key)) this.apply({ key, version: 0, content: "loading" });
    }
    if (JSON.stringify(bounds) === JSON.stringify(world.bounds)) return;
    this.world = this.createWorld(world.materials, bounds);
    for (const key of this.versions.keys()) {
      const block = world.block(...chunkAt(key));
      if (typeof block !== "string") this.world.install(...chunkAt(key), block);
    }
  }

  /** Decodes a chunk section and changes nothing. Undefined when a patch is for a version that is not here. */
  read(bytes: Uint8Array, materialCount: number): ChunkChange[] | undefined {
    return readChunkSection(bytes, materialCount, (key, version) => {
      if (this.versions.get(key) !== version) return undefined;
      const block = this.world.beneathGuesses.get(key) ?? this.world.block(...chunkAt(key));
      return typeof block === "string" ? undefined : block;
    });
  }

  apply({ key, version, content }: ChunkChange): void {
    const at = chunkAt(key);
    if (content === "corrupt") this.corrupt.add(key);
    else this.corrupt.delete(key);
    if (typeof content === "string") {
      this.versions.delete(key);
      this.world.unload(...at);
    } else {
      this.versions.set(key, version);
      this.world.install(...at, content);
    }
    this.onChunk(at);
  }
}
