import { ByteWriter } from "../base/bytes.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Material, Model } from "../voxel/types.ts";
import { type Swatch, VoxPalette } from "./vox-palette.ts";

/** A voxel's coordinates are bytes, so a larger world is cut into tiles, each one model of the scene. */
const TILE = 256;
const TILES_AN_AXIS = (4 * LIMITS.coordinate) / TILE;
/** The format's sizes are signed 32-bit integers. */
const MAX_FILE_BYTES = 2 ** 31 - 1;

interface Tile {
  /** In MagicaVoxel's axes, Z up. */
  readonly origin: readonly number[];
  count: number;
  /** Where in the file its next voxel goes. */
  cursor: number;
}

type Field = number | Readonly<Record<string, string>>;
type TileVisitor = (tile: Tile, x: number, y: number, z: number, material: Material) => void;

const encoder = new TextEncoder();

function visitTiles(model: Model, tiles: Map<number, Tile>, visit: TileVisitor): void {
  const [width, height, depth] = model.size;
  model.forEach((x, up, z, material) => {
    if (!(x >>> 0 === x && up >>> 0 === up && z >>> 0 === z && x < width && up < height && z < depth)) {
      throw new RoomError("invalid_value", `${x},${up},${z} is not a cell of a ${model.size.join("×")} model.`);
    }
    const y = depth - 1 - z;
    const key = ((x >> 8) * TILES_AN_AXIS + (y >> 8)) * TILES_AN_AXIS + (up >> 8);
    let tile = tiles.get(key);
    if (!tile) {
      tile = { origin: [x & ~255, y & ~255, up & ~255], count: 0, cursor: 0 };
      tiles.set(key, tile);
    }
    visit(tile, x & 255, y & 255, up & 255, material);
  });
}

function writeHeader(out: ByteWriter, id: string, contentBytes: number, childBytes = 0): void {
  out.raw(encoder.encode(id));
  out.u32(contentBytes);
  out.u32(childBytes);
}

function writeChunk(out: ByteWriter, id: string, fields: readonly Field[]): void {
  const content = new ByteWriter();
  for (const field of fields) {
    if (typeof field === "number") {
      content.u32(field);
      continue;
    }
    content.u32(Object.keys(field).length);
    for (const text of Object.entries(field).flat()) {
      content.u32(text.length);
      content.raw(encoder.encode(text));
    }
  }
  writeHeader(out, id, content.length);
  out.raw(content.view());
}

function sizeOf(tile: Tile, extent: readonly number[]): number[] {
  return tile.origin.map((start, axis) => Math.min(TILE, extent[axis] - start));
}

/** A root, one group, and a transform and a shape for each tile. The scene is centred and stands on the ground. */
function writeScene(out: ByteWriter, tiles: readonly Tile[], extent: readonly number[]): void {
  const centre = [extent[0] >> 1, extent[1] >> 1, 0];
  writeChunk(out, "nTRN", [0, {}, 1, -1, -1, 1, {}]);
  writeChunk(out, "nGRP", [1, {}, tiles.length, ...tiles.map((_, i) => 2 + 2 * i)]);
  tiles.forEach((tile, i) => {
    const middle = sizeOf(tile, extent).map((size, axis) => tile.origin[axis] + (size >> 1) - centre[axis]);
    writeChunk(out, "nTRN", [2 + 2 * i, {}, 3 + 2 * i, -1, 0, 1, { _t: middle.join(" ") }]);
    writeChunk(out, "nSHP", [3 + 2 * i, {}, 1, i, {}]);
  });
  writeChunk(out, "LAYR", [0, {}, -1]);
}

function writePalette(out: ByteWriter, swatches: readonly Swatch[]): void {
  writeHeader(out, "RGBA", 1024);
  for (let i = 0; i < 256; i++) out.raw(Uint8Array.of(...(swatches[i]?.rgb ?? [0, 0, 0]), 255));
  for (const { index, glass } of swatches) {
    if (glass) writeChunk(out, "MATL", [index, { _type: "_glass", _trans: "0.5", _alpha: "0.5" }]);
  }
}

/** Writes a model of any size as a MagicaVoxel file. Past 255 colours, the least missed take the nearest that is kept. */
export function writeVox(model: Model): Uint8Array<ArrayBuffer> {
  const size = model?.size;
  if (size?.length !== 3 || !size.every((n) => Number.isInteger(n) && n >= 0 && n <= 2 * LIMITS.coordinate + 1)) {
    throw new RoomError("invalid_value", "writeVox needs a model whose size is three whole numbers of cells.");
  }
  const extent = [size[0], size[2], size[1]];
  const tiles = new Map<number, Tile>();
  const palette = new VoxPalette();
  // Counting first lets the voxels go straight to their places in a file of the right size.
  let cells = 0;
  visitTiles(model, tiles, (tile, _x, _y, _z, material) => {
    if (++cells * 4 > MAX_FILE_BYTES) throw overflow();
    tile.count++;
    palette.swatchOf(material).cells++;
  });
  if (cells === 0) throw new RoomError("empty_file", "The model has no cells, so there is nothing to write.");

  const tail = new ByteWriter();
  writeScene(tail, [...tiles.values()], extent);
  writePalette(tail, palette.choose());
  const total = 20 + tiles.size * 40 + cells * 4 + tail.length;
  if (total > MAX_FILE_BYTES) throw overflow();

  const file = new Uint8Array(total);
  const head = new ByteWriter();
  head.raw(encoder.encode("VOX "));
  head.u32(150);
  writeHeader(head, "MAIN", 0, total - 20);
  let at = 0;
  for (const tile of tiles.values()) {
    writeChunk(head, "SIZE", sizeOf(tile, extent));
    writeHeader(head, "XYZI", 4 + tile.count * 4);
    head.u32(tile.count);
    file.set(head.view(), at);
    tile.cursor = at + head.length;
    at = tile.cursor + tile.count * 4;
    head.length = 0;
  }
  file.set(tail.view(), at);
  visitTiles(model, tiles, (tile, x, y, z, material) => {
    file[tile.cursor++] = x;
    file[tile.cursor++] = y;
    file[tile.cursor++] = z;
    file[tile.cursor++] = palette.swatchOf(material).index;
  });
  return file;
}

function overflow(): RoomError {
  return new RoomError("too_large", "The model needs more than the 2 GiB that a .vox can hold: write it in parts.");
}
