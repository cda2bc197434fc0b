import { ByteReader } from "../base/bytes.ts";
import { show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { corrupt, isVox, tooLarge, truncated, unsupported, viewOf } from "./file.ts";
import { foreign } from "./other-formats.ts";

export interface VoxShape {
  readonly size: readonly number[];
  /** x, y, z and colour index of each voxel. */
  readonly voxels: Uint8Array;
}

/** A rotation that permutes and flips the axes, then a translation: out[i] = sign[i] · in[axis[i]] + offset[i]. */
export interface Transform {
  readonly axis: readonly number[];
  readonly sign: readonly number[];
  readonly offset: readonly number[];
}

export const IDENTITY: Transform = { axis: [0, 1, 2], sign: [1, 1, 1], offset: [0, 0, 0] };

/** Transform, group and shape nodes alike. */
interface VoxNode {
  readonly hidden: boolean;
  readonly children: readonly number[];
  readonly layer?: number;
  readonly transform?: Transform;
  readonly shape?: number;
}

export interface VoxFile {
  readonly version: number;
  readonly shapes: VoxShape[];
  readonly nodes: Map<number, VoxNode>;
  readonly hiddenLayers: Set<number>;
  /** The colour indices whose material lets light through. */
  readonly glass: Set<number>;
  /** 0xRRGGBB by colour index. */
  readonly palette: number[];
  /** From a SIZE chunk that still waits for its XYZI. */
  size?: readonly number[];
}

type Attributes = ReadonlyMap<string, string>;

const decoder = new TextDecoder();
const HEADER_BYTES = 20;
const ATTRIBUTES = new Set(["_hidden", "_f", "_r", "_t", "_type"]);

class Chunk extends ByteReader {
  readonly id: string;

  constructor(id: string, content: Uint8Array) {
    super(content);
    this.id = id;
  }

  override fail(): never {
    throw corrupt(`a ${this.id} chunk is shorter than what it holds`);
  }

  i32(): number {
    return this.u32() | 0;
  }

  /** The length of a list of nodes, frames or attributes. */
  count(): number {
    const count = this.u32();
    if (count * 4 > this.remaining) this.fail();
    if (count > LIMITS.importNodes) throw tooLarge(`a ${this.id} chunk lists over ${LIMITS.importNodes} items`);
    return count;
  }

  attributes(): Attributes {
    const attributes = new Map<string, string>();
    for (let left = this.count(); left > 0; left--) {
      const key = decoder.decode(this.raw(this.u32()));
      const value = this.raw(this.u32());
      if (ATTRIBUTES.has(key)) attributes.set(key, decoder.decode(value.subarray(0, 256)));
    }
    return attributes;
  }

  hidden(): boolean {
    return this.attributes().get("_hidden") === "1";
  }

  /** Keyframes are stored in the order they were made, so the one in force at frame 0 need not come first. */
  earliestFrame(readId: () => number): { id: number; attributes: Attributes } | undefined {
    let earliest: { id: number; attributes: Attributes; frame: number } | undefined;
    for (let left = this.count(); left > 0; left--) {
      const id = readId();
      const attributes = this.attributes();
      const frame = Number(attributes.get("_f") ?? 0);
      if (!earliest || frame < earliest.frame) earliest = { id, attributes, frame };
    }
    return earliest;
  }
}

/** A 6×6×6 colour cube from white down, without black, then ramps of red, green, blue and grey in the levels between. */
function defaultPalette(): number[] {
  const levels = Array.from({ length: 16 }, (_, i) => (15 - i) * 0x11);
  const cube = levels.filter((level) => level % 0x33 === 0);
  const ramp = levels.filter((level) => level % 0x33 !== 0);
  return [
    0,
    ...cube.flatMap((r) => cube.flatMap((g) => cube.map((b) => (r << 16) | (g << 8) | b))).slice(0, -1),
    ...[0x010000, 0x000100, 0x000001, 0x010101].flatMap((channels) => ramp.map((level) => level * channels)),
  ];
}

function transformOf(frame: Attributes | undefined): Transform {
  const rotation = frame?.get("_r") ?? "4";
  const bits = Number(rotation);
  const first = bits & 3;
  const second = (bits >> 2) & 3;
  if (first === second || first === 3 || second === 3) throw corrupt(`${show(rotation)} is not a rotation`);
  const translation = frame?.get("_t") ?? "0 0 0";
  const offset = translation.trim().split(/\s+/).map(Number).map(Math.trunc);
  if (offset.length !== 3 || !offset.every(Number.isSafeInteger)) {
    throw corrupt(`${show(translation)} is not a translation`);
  }
  return { axis: [first, second, 3 - first - second], sign: [16, 32, 64].map((bit) => (bits & bit ? -1 : 1)), offset };
}

function readNode(chunk: Chunk): VoxNode {
  const hidden = chunk.hidden();
  if (chunk.id === "nGRP") return { hidden, children: Array.from({ length: chunk.count() }, () => chunk.i32()) };
  if (chunk.id === "nSHP") return { hidden, children: [], shape: chunk.earliestFrame(() => chunk.i32())?.id };
  const child = chunk.i32();
  chunk.skip(4);
  const layer = chunk.i32();
  return { hidden, children: [child], layer, transform: transformOf(chunk.earliestFrame(() => 0)?.attributes) };
}

function readShape(chunk: Chunk, size: readonly number[] | undefined): VoxShape {
  if (!size) throw corrupt("an XYZI chunk has no SIZE chunk before it");
  const voxels = chunk.raw(chunk.u32() * 4);
  for (let at = 0; at < voxels.length; at += 4) {
    if (voxels[at] >= size[0] || voxels[at + 1] >= size[1] || voxels[at + 2] >= size[2]) {
      throw corrupt(`the voxel at ${voxels.subarray(at, at + 3).join(",")} is outside its ${size.join("×")} model`);
    }
  }
  return { size, voxels };
}

function readChunk(file: VoxFile, chunk: Chunk): void {
  switch (chunk.id) {
    case "SIZE":
      if (file.size) throw corrupt("a SIZE chunk has no XYZI chunk after it");
      file.size = [chunk.i32(), chunk.i32(), chunk.i32()];
      break;
    case "XYZI":
      file.shapes.push(readShape(chunk, file.size));
      file.size = undefined;
      break;
    case "RGBA":
      for (let index = 1; index <= 255; index++) {
        const [r, g, b] = chunk.raw(4);
        file.palette[index] = (r << 16) | (g << 8) | b;
      }
      break;
    case "nTRN":
    case "nGRP":
    case "nSHP":
      file.nodes.set(chunk.i32(), readNode(chunk));
      break;
    case "LAYR":
    case "MATL":
    case "MATT":
      readLook(file, chunk);
      break;
    case "TDCZ":
      throw unsupported(
        "a Teardown .vox file, whose compressed TDCZ chunks MagicaVoxel does not define: use the uncompressed original",
      );
  }
}

function readLook(file: VoxFile, chunk: Chunk): void {
  const id = chunk.i32();
  if (chunk.id === "LAYR") {
    if (chunk.hidden()) file.hiddenLayers.add(id);
  } else if (chunk.id === "MATT") {
    if (chunk.i32() === 2) file.glass.add(id);
  } else if (/^_(glass|media)$/.test(chunk.attributes().get("_type") ?? "")) {
    file.glass.add(id);
  }
}

/** Reads the chunks that place and colour cells, and skips the rest. Shapes are views of `bytes`. */
export function readVoxChunks(bytes: Uint8Array): VoxFile {
  if (!isVox(bytes)) throw foreign(bytes, "a MagicaVoxel .vox file");
  if (bytes.length < HEADER_BYTES) throw truncated("inside its header");
  const view = viewOf(bytes);
  const idAt = (at: number) => String.fromCharCode(bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]);
  const version = view.getInt32(4, true);
  if (version < 150 || version > 200) throw unsupported(`a .vox of version ${version}: save it as version 150 or 200`);
  if (idAt(8) !== "MAIN") throw corrupt("it does not start with a MAIN chunk");
  const start = HEADER_BYTES + view.getUint32(12, true);
  const end = start + view.getUint32(16, true);
  if (end > bytes.length) throw truncated(`after ${bytes.length} of its ${end} bytes`);

  const file: VoxFile = {
    version,
    shapes: [],
    nodes: new Map(),
    hiddenLayers: new Set(),
    glass: new Set(),
    palette: defaultPalette(),
  };
  // Some writers understate MAIN's size, so go on past it for as long as what follows looks like a chunk.
  for (let at = start, chunks = 0; at < end || /^[A-Znr][A-Z]{3}$/.test(idAt(at)); chunks++) {
    if (chunks >= LIMITS.importNodes) throw tooLarge(`it has over ${LIMITS.importNodes} chunks`);
    const next = at + 12 + (at + 12 <= bytes.length ? view.getUint32(at + 4, true) : 0);
    if (next > bytes.length) throw truncated(`inside a ${show(idAt(at))} chunk`);
    readChunk(file, new Chunk(idAt(at), bytes.subarray(at + 12, next)));
    at = next;
  }
  if (file.size) throw truncated("between a model's SIZE and its XYZI chunk");
  return file;
}
