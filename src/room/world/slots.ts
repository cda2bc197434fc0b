// An entity's id is a slot, and its generation counts the lives that the slot has had. A slot goes from free to live
// to buried to free. While it is buried, a tombstone keeps it empty, so that a packet about the old life that is still
// on its way finds nothing. Correctness rests on the generation alone: it never repeats, even after a rollback.
import { grown, nextCapacity } from "../../base/arrays.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Config } from "../core/config.ts";
import { EntityTable } from "./entity-table.ts";
import type { Handle, Writing } from "./handle.ts";
import { Handles } from "./handles.ts";
import { type Tombstone, Tombstones } from "./tombstones.ts";

/** What a slot holds. From `LIVE` on, it is an entity, of the type at that distance from it. */
export const FREE = 0;
export const BURIED = 1;
export const LIVE = 2;

/** The slots as all but `Entities` see them. Hot loops read the arrays directly. */
export interface ReadonlySlots {
  readonly tables: readonly EntityTable[];
  readonly tombstones: Pick<Tombstones, "size" | "get" | typeof Symbol.iterator>;
  /** Slots ever used, and live entities. */
  readonly count: number;
  readonly liveCount: number;
  /** By id. `rows` has an entity's row in its table, or a tombstone's serial number. */
  readonly contents: ArrayLike<number>;
  readonly generations: ArrayLike<number>;
  readonly rows: ArrayLike<number>;
  tableNamed(name: string): EntityTable | undefined;
  /** The table of a live entity. */
  tableOf(id: number): EntityTable;
  handlesOf(table: EntityTable): Pick<Handles, "at" | "all" | "first">;
  at(id: number): Handle | undefined;
  /** The first slot from `id` on that holds an entity of a table, or -1. */
  nextOf(table: EntityTable, id: number): number;
  /** The entity with this very key, if it is alive. */
  get(key: Omit<Ref, "type"> & { type?: string }): Handle | undefined;
}

/** Maps each id to its generation, and to its entity's row or its tombstone. Only `Entities` changes it. */
export class Slots implements ReadonlySlots {
  readonly tables: EntityTable[];
  readonly tombstones = new Tombstones();
  count = 0;
  liveCount = 0;
  contents = new Uint16Array(0);
  generations = new Uint32Array(0);
  rows = new Uint32Array(0);
  private readonly handles: Handles[];
  private readonly tablesByName: Map<string, EntityTable>;
  private readonly free: number[] = [];
  private readonly lastGeneration: number;

  constructor({ game, interest, limits }: Config, writing: Writing) {
    const gridCellSize = Math.max(4, (interest?.radius ?? 32) / 2);
    this.tables = game.schema.entities.map((type, index) => new EntityTable(type, index, gridCellSize));
    this.handles = this.tables.map((table) => new Handles(table, writing, (id) => this.generations[id]));
    this.tablesByName = new Map(this.tables.map((table) => [table.name, table]));
    this.lastGeneration = 2 ** limits.generationBits - 1;
  }

  tableNamed(name: string): EntityTable | undefined {
    return this.tablesByName.get(name);
  }

  tableOf(id: number): EntityTable {
    return this.tables[this.contents[id] - LIVE];
  }

  handlesOf(table: EntityTable): Handles {
    return this.handles[table.index];
  }

  at(id: number): Handle | undefined {
    const content = id < this.count ? this.contents[id] : FREE;
    return content >= LIVE ? this.handles[content - LIVE].at(this.rows[id]) : undefined;
  }

  nextOf(table: EntityTable, id: number): number {
    return table.size > 0 ? this.contents.indexOf(LIVE + table.index, id) : -1;
  }

  get(key: Omit<Ref, "type"> & { type?: string }): Handle | undefined {
    const handle = this.at(key.id);
    return handle && handle.generation === key.generation && handle.type === (key.type ?? handle.type)
      ? handle
      : undefined;
  }

  /** Opens the next life of a free slot. */
  open(table: EntityTable): Handle {
    const id = this.free.pop() ?? this.count;
    this.setGeneration(id, (this.generations[id] ?? 0) + 1);
    return this.handlesOf(table).ofLive(this.occupy(id, table));
  }

  /** Makes the slot exist if it does not yet. */
  setGeneration(id: number, generation: number): void {
    this.count = Math.max(this.count, id + 1);
    if (id >= this.contents.length) {
      const capacity = nextCapacity(this.count);
      this.contents = grown(this.contents, capacity);
      this.generations = grown(this.generations, capacity);
      this.rows = grown(this.rows, capacity);
    }
    this.generations[id] = generation;
  }

  /** Returns the row. */
  occupy(id: number, table: EntityTable): number {
    const row = table.add(id);
    this.contents[id] = LIVE + table.index;
    this.rows[id] = row;
    this.liveCount++;
    return row;
  }

  /** Ends a life. The slot stays taken until `bury` or `release`, so `revive` can take it back. */
  end(handle: Handle): void {
    handle.$table.end(handle.$row);
    this.handlesOf(handle.$table).detach(handle);
    this.liveCount--;
  }

  revive(handle: Handle): void {
    this.handlesOf(handle.$table).reattach(handle, this.rows[handle.id]);
    handle.$table.revive(handle.$row);
    this.liveCount++;
  }

  bury(tombstone: Tombstone): void {
    this.vacate(tombstone.id, BURIED);
    this.rows[tombstone.id] = this.tombstones.add(tombstone);
  }

  /** Lets a slot be used again, unless its generation would wrap (ID2). */
  release(id: number): void {
    this.vacate(id, FREE);
    if (this.generations[id] < this.lastGeneration) this.free.push(id);
  }

  private vacate(id: number, content: number): void {
    if (this.contents[id] >= LIVE) this.tableOf(id).release(this.rows[id]);
    this.contents[id] = content;
  }
}
