import { LIMITS } from "../../../base/limits.ts";
import type { Area, TerrainMap } from "../../../protocol/inspection.ts";
import { CELLS, cellIndex, chunkAt } from "../../../voxel/keys.ts";
import type { Point, ReadonlyWorld } from "../../../voxel/types.ts";

const SAMPLES = 128;

/** An area from above. It reads only stored chunks, so that looking at a room generates nothing in it. */
export function mapTerrain(
  world: Pick<ReadonlyWorld, "chunk" | "materials">,
  storedKeys: Iterable<number>,
  area: Area,
): TerrainMap {
  const samples = Math.min(area.span, SAMPLES);
  const colors = new Array<string | null>(samples * samples).fill(null);
  const heights = new Array<number>(samples * samples).fill(0);
  /** The samples along one axis that fall in a chunk, each with its cell's place in the chunk. */
  const within = (chunk: number, corner: number) => {
    const found: [sample: number, cell: number][] = [];
    const first = Math.max(0, Math.ceil(((chunk * 16 - corner) * samples) / area.span));
    for (let sample = first; sample < samples; sample++) {
      const cell = corner + Math.floor((sample * area.span) / samples);
      if (cell >> 4 !== chunk) break;
      found.push([sample, cell & 15]);
    }
    return found;
  };
  let reads = 0;
  for (const [cx, cy, cz] of highestFirst(storedKeys, area)) {
    const columns = within(cx, area.x);
    let ids: Uint16Array | undefined;
    for (const [row, z] of within(cz, area.z)) {
      for (const [column, x] of columns) {
        const sample = row * samples + column;
        if (colors[sample] !== null) continue;
        if (!ids && ++reads > LIMITS.mapChunks) return { ...area, samples, colors, heights };
        ids ??= world.chunk(cx, cy, cz) ?? new Uint16Array(CELLS);
        let y = 15;
        while (y >= 0 && ids[cellIndex(x, y, z)] === 0) y--;
        if (y < 0) continue;
        colors[sample] = world.materials[ids[cellIndex(x, y, z)]].color;
        heights[sample] = cy * 16 + y;
      }
    }
  }
  return { ...area, samples, colors, heights };
}

function highestFirst(keys: Iterable<number>, { x, z, span }: Area): Point[] {
  const places: Point[] = [];
  const overlaps = (chunk: number, corner: number) => chunk >= corner >> 4 && chunk * 16 < corner + span;
  for (const key of keys) {
    const place = chunkAt(key);
    if (overlaps(place[0], x) && overlaps(place[2], z)) places.push(place);
  }
  return places.sort((a, b) => b[1] - a[1]);
}
