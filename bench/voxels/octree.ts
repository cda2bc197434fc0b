import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import type { Point } from "../../src/voxel/index.ts";
import type { Store } from "./stores.ts";

const AIR = ~0;
const CHUNK_LEVEL = 4;

function octant(x: number, y: number, z: number, level: number): number {
  return ((x >> level) & 1) | (((z >> level) & 1) << 1) | (((y >> level) & 1) << 2);
}

/**
 * A sparse octree in one typed array, with the root in slot 0. A slot holds the offset of its eight children, or the
 * complement of an id. Eight equal leaves collapse into one.
 */
export class Octree implements Store {
  private slots = new Int32Array(1024).fill(AIR, 0, 1);
  private end = 8;
  private readonly free: number[] = [];
  private readonly levels: number;
  private readonly trail = new Int32Array(32);
  private readonly writer = new ByteWriter();

  constructor(size: Point) {
    this.levels = Math.ceil(Math.log2(Math.max(...size)));
  }

  get(x: number, y: number, z: number): number {
    const { slots } = this;
    let node = slots[0];
    for (let level = this.levels - 1; node >= 0; level--) node = slots[node + octant(x, y, z, level)];
    return ~node;
  }

  isSolid(x: number, y: number, z: number): boolean {
    return this.get(x, y, z) !== 0;
  }

  airAround(x: number, y: number, z: number): number {
    const { slots } = this;
    let node = slots[0];
    let level = this.levels;
    while (node >= 0) node = slots[node + octant(x, y, z, --level)];
    return node === AIR ? 1 << level : 0;
  }

  set(x: number, y: number, z: number, id: number): void {
    this.graft(x, y, z, 0, ~id);
  }

  /** Puts a node in the place of the cube of side 2 to the power `bottom`. */
  private graft(x: number, y: number, z: number, bottom: number, node: number): void {
    let slot = 0;
    let depth = 0;
    for (let level = this.levels - 1; level >= bottom; level--) {
      let parent = this.slots[slot];
      if (parent === node) return;
      if (parent < 0) {
        parent = this.branch(parent);
        this.slots[slot] = parent;
      }
      this.trail[depth++] = slot;
      slot = parent + octant(x, y, z, level);
    }
    const { slots } = this;
    this.release(slots[slot]);
    slots[slot] = node;
    while (depth > 0) {
      const parent = slots[this.trail[--depth]];
      for (let i = 0; i < 8; i++) if (slots[parent + i] !== node) return;
      this.free.push(parent);
      slots[this.trail[depth]] = node;
    }
  }

  private branch(leaf: number): number {
    if (this.end + 8 > this.slots.length) {
      const old = this.slots;
      this.slots = new Int32Array(2 * old.length);
      this.slots.set(old);
    }
    const node = this.free.pop() ?? this.end;
    if (node === this.end) this.end += 8;
    for (let i = 0; i < 8; i++) this.slots[node + i] = leaf;
    return node;
  }

  private release(node: number): void {
    if (node < 0) return;
    for (let i = 0; i < 8; i++) this.release(this.slots[node + i]);
    this.free.push(node);
  }

  /** The nodes from the root down to a cube, that cube's last. */
  private lineage(x: number, y: number, z: number, bottom: number): number[] {
    const nodes = [this.slots[0]];
    for (let level = this.levels - 1, node = nodes[0]; level >= bottom && node >= 0; level--) {
      node = this.slots[node + octant(x, y, z, level)];
      nodes.push(node);
    }
    return nodes;
  }

  /** Depth first, a varint a node: 0 for a branch, or one more than a leaf's id. */
  encode(x: number, y: number, z: number): Uint8Array {
    const write = (node: number) => {
      this.writer.varint(node < 0 ? -node : 0);
      for (let i = 0; node >= 0 && i < 8; i++) write(this.slots[node + i]);
    };
    this.writer.length = 0;
    write(this.lineage(x, y, z, CHUNK_LEVEL).at(-1) ?? AIR);
    return this.writer.finish();
  }

  load(x: number, y: number, z: number, bytes: Uint8Array): void {
    this.graft(x, y, z, CHUNK_LEVEL, this.read(new ByteReader(bytes)));
  }

  private read(reader: ByteReader): number {
    const code = reader.varint();
    if (code > 0) return -code;
    const node = this.branch(AIR);
    for (let i = 0; i < 8; i++) {
      const child = this.read(reader);
      this.slots[node + i] = child;
    }
    return node;
  }

  unload(x: number, y: number, z: number): void {
    this.graft(x, y, z, CHUNK_LEVEL, AIR);
  }

  residentBytes(): number {
    return 4 * (this.end - 8 * this.free.length);
  }

  /** The branches that copying each edit's path would leave to the reader. */
  retainedBytes(cells: readonly Point[]): number {
    return 32 * new Set(cells.flatMap((cell) => this.lineage(...cell, 0).filter((node) => node >= 0))).size;
  }
}
