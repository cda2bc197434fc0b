import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { isColor } from "../voxel/materials.ts";
import type { Material } from "../voxel/types.ts";

/** The response header that holds the cursor of an export's next page. The last page has none. */
export const NEXT_PAGE_HEADER = "Edgeroom-Next";

export const TRANSFER_CELLS = 16 ** 3;

export interface TransferChunk {
  /** Chunk coordinates: the chunk's lowest cell divided by 16. */
  at: [number, number, number];
  /** By `transferIndex`. 0 is no cell, which an import leaves alone and an export means as air; n is `materials[n - 1]`. */
  cells: Uint16Array;
}

/** One body of the admin `chunks` route. It names its own materials, so each can be applied alone, and again. */
export interface ChunkBatch {
  materials: Material[];
  chunks: TransferChunk[];
}

/** "ERCK" */
const MAGIC = 0x4b435245;
const VERSION = 1;

/** Where a cell, in world coordinates, lies in its chunk's `cells`. */
export function transferIndex(x: number, y: number, z: number): number {
  return (x & 15) | ((z & 15) << 4) | ((y & 15) << 8);
}

export function encodeChunkBatch({ materials, chunks }: ChunkBatch): Uint8Array<ArrayBuffer> {
  const writer = new ByteWriter();
  writer.u32(MAGIC);
  writer.u8(VERSION);
  writer.varint(materials.length);
  for (const { name, solid, fluid, hazard, opaque, color } of materials) {
    writer.string(name);
    writer.u8(Number(solid) | (Number(fluid) << 1) | (Number(hazard) << 2) | (Number(opaque) << 3));
    writer.string(color);
  }
  writer.varint(chunks.length);
  for (const { at, cells } of chunks) {
    for (const coordinate of at) writer.zigzag(coordinate);
    writeRuns(writer, cells);
  }
  return writer.view().slice();
}

function writeRuns(writer: ByteWriter, cells: Uint16Array): void {
  for (let start = 0, end = 1; start < TRANSFER_CELLS; start = end++) {
    while (end < TRANSFER_CELLS && cells[end] === cells[start]) end++;
    writer.varint(end - start);
    writer.varint(cells[start]);
  }
}

/** Throws `bad_chunks` for anything malformed, and `too_large` past a limit. */
export function decodeChunkBatch(bytes: Uint8Array): ChunkBatch {
  const reader = new ByteReader(bytes, "bad_chunks");
  if (reader.u32() !== MAGIC) throw new RoomError("bad_chunks", "The body is not a batch of chunks.");
  const version = reader.u8();
  if (version !== VERSION) throw new RoomError("bad_chunks", `Chunk batches of version ${version} are not supported.`);
  const materials = readList(reader, "materials", LIMITS.transferMaterials, () => readMaterial(reader));
  const chunks = readList(reader, "chunks", LIMITS.transferChunks, () => readChunk(reader, materials.length));
  if (reader.remaining > 0) reader.fail("There are bytes after the last chunk");
  return { materials, chunks };
}

function readList<T>(reader: ByteReader, what: string, limit: number, read: () => T): T[] {
  const length = reader.varint();
  if (length > limit) throw new RoomError("too_large", `A batch holds at most ${limit} ${what}, not ${length}.`);
  return Array.from({ length }, read);
}

function readMaterial(reader: ByteReader): Material {
  const name = reader.string();
  const flags = reader.u8();
  const color = reader.string();
  if (name === "" || flags > 15 || !isColor(color)) reader.fail(`Material ${show(name)} is malformed`);
  const flag = (bit: number) => (flags & bit) !== 0;
  return { name, solid: flag(1), fluid: flag(2), hazard: flag(4), opaque: flag(8), color };
}

function readChunk(reader: ByteReader, materialCount: number): TransferChunk {
  const at: TransferChunk["at"] = [reader.zigzag(), reader.zigzag(), reader.zigzag()];
  if (at.some((coordinate) => Math.abs(coordinate) > LIMITS.coordinate / 16)) reader.fail("A chunk is out of range");
  const cells = new Uint16Array(TRANSFER_CELLS);
  for (let start = 0; start < TRANSFER_CELLS; ) {
    const end = start + reader.varint();
    const value = reader.varint();
    if (end === start || end > TRANSFER_CELLS) reader.fail("A run of cells does not fit its chunk");
    if (value > materialCount) reader.fail("A cell names a material that the batch does not have");
    cells.fill(value, start, end);
    start = end;
  }
  return { at, cells };
}
