import { grown, nextCapacity } from "../../base/arrays.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Changes } from "../changes.ts";
import type { Config } from "../rules.ts";
import type { Handle } from "./handle.ts";
import { Table } from "./table.ts";
import { type Tombstone, Tombstones } from "./tombstones.ts";

/** What a slot holds. From `LIVE` on, it is an entity, of the type at that distance from it. */
export const FREE = 0;
export const BURIED = 1;
export const LIVE = 2;

/** A checkpoint stores slots in pages of 2 to this power. */
export const PAGE_BITS = 12;

/** The slots: what is in each, and how many lives it has had. A slot goes from free to live to buried to free. */
export class Registry {
  readonly tables: Table[];
  readonly tablesByName: Map<string, Table>;
  readonly tombstones = new Tombstones();
  /** Slots ever used, and live entities. */
  slots = 0;
  size = 0;
  contents = new Uint16Array(0);
  generations = new Uint32Array(0);
  /** An entity's row in its table, or a tombstone's serial number. */
  rows = new Uint32Array(0);
  /** Which pages differ from their stored rows. */
  readonly dirtyPages: boolean[] = [];
  private readonly free: number[] = [];
  private readonly lastGeneration: number;

  constructor(config: Config, changes: Changes) {
    this.tables = config.game.schema.entities.map((type, index) => new Table(type, index, config, changes));
    this.tablesByName = new Map(this.tables.map((table) => [table.name, table]));
    this.lastGeneration = 2 ** config.limits.generationBits - 1;
  }

  at(id: number): Handle | undefined {
    const content = id < this.slots ? this.contents[id] : FREE;
    return content >= LIVE ? this.tables[content - LIVE].handles[this.rows[id]] : undefined;
  }

  /** The entity with this very key, if it is alive. */
  get(key: Omit<Ref, "type"> & { type?: string }): Handle | undefined {
    const handle = this.at(key.id);
    return handle && handle.generation === key.generation && handle.type === (key.type ?? handle.type)
      ? handle
      : undefined;
  }

  /** Opens the next life of a free slot. */
  open(table: Table): Handle {
    const id = this.free.pop() ?? this.slots;
    this.reach(id);
    this.generations[id]++;
    return this.occupy(id, table);
  }

  /** Makes sure that a slot exists. */
  reach(id: number): void {
    if (id < this.slots) return;
    this.slots = id + 1;
    while (this.dirtyPages.length <= id >> PAGE_BITS) this.dirtyPages.push(true);
    if (id < this.contents.length) return;
    const capacity = nextCapacity(this.slots);
    this.contents = grown(this.contents, capacity);
    this.generations = grown(this.generations, capacity);
    this.rows = grown(this.rows, capacity);
  }

  occupy(id: number, table: Table): Handle {
    const handle = table.add(id, this.generations[id]);
    this.contents[id] = LIVE + table.index;
    this.rows[id] = handle.$row;
    this.size++;
    return handle;
  }

  /** Ends a life. The slot stays taken until `bury` or `release`, so `revive` can take it back. */
  end(handle: Handle): void {
    handle.$table.detach(handle);
    this.size--;
  }

  revive(handle: Handle): void {
    handle.$table.reattach(handle, this.rows[handle.id]);
    this.size++;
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
    if (this.contents[id] >= LIVE) this.tables[this.contents[id] - LIVE].release(this.rows[id]);
    this.contents[id] = content;
    this.dirtyPages[id >> PAGE_BITS] = true;
  }

  /** Removes tombstones, oldest first, for as long as `mayGo` agrees. */
  prune(mayGo: (oldest: Tombstone) => boolean): void {
    for (let oldest = this.tombstones.oldest(); oldest && mayGo(oldest); oldest = this.tombstones.oldest()) {
      this.tombstones.dropOldest();
      this.release(oldest.id);
    }
  }
}
