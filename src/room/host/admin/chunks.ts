import { RoomError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { ChunkBatch, TransferChunk } from "../../../protocol/chunk-transfer.ts";
import { volume } from "../../../voxel/boxes.ts";
import { CELLS, chunkAt, forEachRow } from "../../../voxel/keys.ts";
import type { Box, Material, Model, Point, ReadonlyWorld, World } from "../../../voxel/types.ts";

/** Pastes a batch, and gives how many cells it set. Only the materials that its cells use are added to the room. */
export function importChunks(world: World, { materials, chunks }: ChunkBatch): number {
  const { min } = boundsOf(world);
  let count = 0;
  for (const { cells } of chunks) for (let i = 0; i < CELLS; i++) if (cells[i] !== 0) count++;
  const forEach: Model["forEach"] = (visit) => {
    for (const { at, cells } of chunks) {
      const [x, y, z] = at.map((coordinate, axis) => coordinate * 16 - min[axis]);
      for (let i = 0; i < CELLS; i++) {
        if (cells[i] !== 0) visit(x + (i & 15), y + (i >> 8), z + ((i >> 4) & 15), materials[cells[i] - 1]);
      }
    }
  };
  // A chunk may hang over the world's edge, so the model claims no size and leaves `paste` to check each cell.
  world.paste({ size: [1, 1, 1], count, materials: [], forEach }, min);
  return count;
}

export interface ChunkPage {
  batch: ChunkBatch;
  next: number | undefined;
}

/** The stored chunks from the key `cursor` on. */
export function exportStored(world: ReadonlyWorld, storedKeys: Iterable<number>, cursor: number): ChunkPage {
  const keys = Float64Array.from(storedKeys)
    .filter((key) => key >= cursor)
    .sort();
  const places = Array.from(keys.subarray(0, LIMITS.transferChunks), chunkAt);
  return { batch: readChunks(world, places, boundsOf(world)), next: keys.at(LIMITS.transferChunks) };
}

/** The part of a box that is in the world, from its `cursor`th chunk on. */
export function exportBox(world: ReadonlyWorld, wanted: Box, cursor: number): ChunkPage {
  const bounds = boundsOf(world);
  const low = (axis: number) => Math.max(wanted.min[axis], bounds.min[axis]);
  const high = (axis: number) => Math.min(wanted.max[axis], bounds.max[axis]);
  if ([0, 1, 2].some((axis) => low(axis) > high(axis))) {
    throw new RoomError(
      "out_of_bounds",
      `The box has no cell in the world, which is [${bounds.min}] to [${bounds.max}].`,
    );
  }
  const box: Box = { min: [low(0), low(1), low(2)], max: [high(0), high(1), high(2)] };
  const [x, y, z] = box.min.map((cell) => cell >> 4);
  const [width, height] = [(high(0) >> 4) - x + 1, (high(1) >> 4) - y + 1];
  const total = volume(box, 4);
  const end = Math.min(cursor + LIMITS.transferChunks, total);
  const places: Point[] = [];
  for (let n = cursor; n < end; n++) {
    const column = Math.floor(n / height);
    places.push([x + (column % width), y + (n % height), z + Math.floor(column / width)]);
  }
  return { batch: readChunks(world, places, box), next: end < total ? end : undefined };
}

function readChunks(world: ReadonlyWorld, places: Point[], box: Box): ChunkBatch {
  const materials: Material[] = [];
  const values = new Uint16Array(world.materials.length);
  const chunks: TransferChunk[] = [];
  for (const [cx, cy, cz] of places) {
    const at: TransferChunk["at"] = [cx, cy, cz];
    // The bounds may have shrunk since a chunk was stored.
    if (at.some((chunk, axis) => chunk < box.min[axis] >> 4 || chunk > box.max[axis] >> 4)) continue;
    const ids = world.chunk(cx, cy, cz);
    if (!ids) throw new RoomError("corrupt", `The chunk [${at}] is damaged, or its generator failed.`);
    const cells = new Uint16Array(CELLS);
    forEachRow(box, cx, cy, cz, (start, end) => {
      for (let i = start; i < end; i++) {
        if (ids[i] === 0) continue;
        values[ids[i]] ||= materials.push(world.materials[ids[i]]);
        cells[i] = values[ids[i]];
      }
    });
    if (cells.some((value) => value !== 0)) chunks.push({ at, cells });
  }
  return { materials, chunks };
}

function boundsOf(world: ReadonlyWorld): Box {
  if (!world.bounds) throw new RoomError("out_of_bounds", "The rules have no world: give them world: { bounds }.");
  return world.bounds;
}
