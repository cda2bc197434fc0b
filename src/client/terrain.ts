import { ByteReader } from "../base/bytes.ts";
import { RoomError } from "../base/errors.ts";
import { CORRUPT, PATCH, UNLOAD, WHOLE_CHUNK } from "../protocol/chunks.ts";
import type { Block } from "../voxel/block.ts";
import { readPatch } from "../voxel/block-codec.ts";
import { chunkAt, chunkKey } from "../voxel/keys.ts";
import type { Box, Material, Point } from "../voxel/types.ts";
import { VoxelWorld } from "../voxel/world.ts";

export type ChunkChange = { key: number; version: number; content: Block | "loading" | "corrupt" };

/** The client's chunks: only what the room has sent, with the rest `loading`. */
export class Terrain {
  world: VoxelWorld;
  /** The version of each chunk that is here. */
  readonly versions = new Map<number, number>();
  private readonly corrupt = new Set<number>();
  private readonly onChunk: (coordinates: Point) => void;

  constructor(materials: readonly Material[], onChunk: (coordinates: Point) => void) {
    this.onChunk = onChunk;
    this.world = this.createWorld(materials, undefined);
  }

  private createWorld(materials: readonly Material[], bounds: Box | undefined): VoxelWorld {
    const load = (cx: number, cy: number, cz: number) =>
      this.corrupt.has(chunkKey(cx, cy, cz)) ? "corrupt" : "loading";
    const beforeWrite = () => {
      throw new RoomError("read_only", "A client's world is read-only. Change it with a command.");
    };
    return new VoxelWorld({ materials, bounds, source: { load, beforeWrite }, residentBytes: Infinity });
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
    const changes: ChunkChange[] = [];
    for (const reader = new ByteReader(bytes, "bad_frame"); reader.remaining > 0; ) {
      const key = reader.varint();
      const kind = reader.u8();
      if (kind === UNLOAD || kind === CORRUPT) {
        changes.push({ key, version: 0, content: kind === UNLOAD ? "loading" : "corrupt" });
        continue;
      }
      if (kind !== WHOLE_CHUNK && kind !== PATCH) reader.fail("A chunk record is of no known kind");
      const version = reader.varint();
      if (kind === PATCH && reader.varint() !== this.versions.get(key)) return undefined;
      const before = kind === PATCH ? this.world.block(...chunkAt(key)) : undefined;
      changes.push({
        key,
        version,
        content: readPatch(reader, typeof before === "string" ? undefined : before, materialCount),
      });
    }
    return changes;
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
