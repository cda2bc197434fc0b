import { Block } from "./block.ts";
import { cellOf, checkPoint } from "./boxes.ts";
import type { Grid } from "./grid.ts";
import { CELLS, cellIndex, forEachRow } from "./keys.ts";
import type { Point } from "./types.ts";

/** A chunk being generated. Writes are in world coordinates, and those outside it are ignored. */
export interface ChunkDraft<M extends string = string, S = unknown> {
  /** Its first cell inside the world's bounds. */
  readonly min: Point;
  /** Its last cell inside the world's bounds. */
  readonly max: Point;
  /** A random number that is the same for every chunk of a room. */
  readonly seed: number;
  /** The name of the room that it is for. */
  readonly roomName: string;
  /** What that room was created with. */
  readonly settings: S;
  /** Sets the cell that holds a point. */
  set(x: number, y: number, z: number, name: M | "air"): void;
  /** Sets every cell from `min` to `max`, inclusive: none, when `max` is below `min`. */
  fill(min: Point, max: Point, name: M | "air"): void;
}

/** Runs a generator for one chunk, and lets what it throws through. */
export function generateBlock(
  world: Grid,
  cx: number,
  cy: number,
  cz: number,
  room: Pick<ChunkDraft, "seed" | "roomName" | "settings">,
  generate: (chunk: ChunkDraft) => void,
): Block {
  const cells = new Uint16Array(CELLS);
  const { table } = world;
  const x0 = Math.max(cx * 16, world.minX);
  const y0 = Math.max(cy * 16, world.minY);
  const z0 = Math.max(cz * 16, world.minZ);
  const x1 = Math.min(cx * 16 + 15, world.maxX);
  const y1 = Math.min(cy * 16 + 15, world.maxY);
  const z1 = Math.min(cz * 16 + 15, world.maxZ);
  generate({
    min: [x0, y0, z0],
    max: [x1, y1, z1],
    ...room,
    set(x, y, z, name) {
      const id = table.idOf(name);
      if (x >= x0 && x < x1 + 1 && y >= y0 && y < y1 + 1 && z >= z0 && z < z1 + 1) {
        cells[cellIndex(Math.floor(x), Math.floor(y), Math.floor(z))] = id;
      } else if (!Number.isFinite(x + y + z)) {
        checkPoint([x, y, z], "A cell");
      }
    },
    fill(from, to, name) {
      const id = table.idOf(name);
      const low = cellOf(from, "A fill's min");
      const high = cellOf(to, "A fill's max");
      const min: Point = [Math.max(low[0], x0), Math.max(low[1], y0), Math.max(low[2], z0)];
      const max: Point = [Math.min(high[0], x1), Math.min(high[1], y1), Math.min(high[2], z1)];
      forEachRow({ min, max }, cx, cy, cz, (start, end) => {
        for (let i = start; i < end; i++) cells[i] = id;
      });
    },
  });
  return Block.from(cells);
}
