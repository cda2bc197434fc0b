import { v7 } from "uuid";
import { isCount, isValues, trusted, type Values } from "../../base/data.ts";
import { Fault } from "../../base/errors.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import { IntList } from "../../base/int-list.ts";
import { type EntityTags, NO_TAGS } from "../../schema/tags.ts";
import { checkKeys, invalidValue, sameValue } from "../../schema/values.ts";
import { isPlaceable } from "../../voxel/boxes.ts";
import type { Point } from "../../voxel/types.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { StateBudget } from "../core/state-budget.ts";
import { JUMPED, type RowChanges, SPAWNED, type Transaction } from "../core/transaction.ts";
import type { Attachments } from "./attachments.ts";
import type { Column } from "./columns.ts";
import type { EntityTable } from "./entity-table.ts";
import { type Handle, staleEntity } from "./handle.ts";
import type { Overlays } from "./overlays.ts";
import { Ownership } from "./ownership.ts";
import { FREE, type ReadonlySlots, Slots } from "./slots.ts";
import type { Tombstone } from "./tombstones.ts";

/** The least time between two lives of a slot. No packet is taken to be on its way for longer. */
const REUSE_DELAY_MS = 10_000;

/** An entity that was destroyed in this tick, and the row that it had. */
export interface Destroyed {
  readonly handle: Handle;
  readonly row: number;
}

interface Needs {
  config: Config;
  epoch: number;
  clock: Clock;
  transaction: Transaction<Handle>;
  state: StateBudget;
  overlays: Overlays;
  attachments: Attachments;
  random(): number;
  /** The team of a seated player, which that player's entities follow. */
  teamOf(playerId: string): string | undefined;
}

/** The owner of slots, exact values and tombstones. Apart from a write through a handle, they change only here. */
export class Entities {
  /** The slots as other classes may see them: read-only. */
  readonly slots: ReadonlySlots;
  private readonly ownSlots: Slots;
  private readonly ownership = new Ownership();
  private destroyed: Destroyed[] = [];
  private freedIds: number[] = [];
  private readonly nearRows = new IntList();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.slots = this.ownSlots = new Slots(needs.config, needs);
  }

  /** The live entity for what a game passed as one. */
  find(entity: unknown, where: string): Handle | undefined {
    if (isValues(entity) && isCount(entity.id) && isCount(entity.generation)) return this.slots.get(trusted(entity));
    throw invalidValue(`The entity given to ${where}`, "an entity or a reference", entity);
  }

  require(entity: unknown, where: string): Handle {
    const handle = this.find(entity, where);
    if (!handle) throw staleEntity(where);
    return handle;
  }

  /** The row of a live entity, or of one that was destroyed in this tick, which still has its values. */
  rowOf(handle: Handle): number | undefined {
    return handle.alive ? handle.$row : this.destroyed.findLast((each) => each.handle === handle)?.row;
  }

  get anyAttached(): boolean {
    return this.needs.attachments.any;
  }

  ownedBy(playerId: string): ReadonlySet<Handle> | undefined {
    return this.ownership.ownedBy(playerId);
  }

  /** The entities of some tables within `radius` of a point, nearest first. */
  near(tables: readonly EntityTable[], [x, y, z]: Point, radius: number): Handle[] {
    const { nearRows } = this;
    const found: { handle: Handle; distance: number }[] = [];
    for (const table of tables) {
      const { position } = table;
      if (!position) continue;
      table.findNear(x, z, radius, nearRows);
      for (const row of nearRows.items.subarray(0, nearRows.count)) {
        const handle = this.slots.handlesOf(table).at(row);
        const distance = Math.hypot(position.x.exact[row] - x, position.y.exact[row] - y, position.z.exact[row] - z);
        if (handle && distance <= radius) found.push({ handle, distance });
      }
    }
    return found.sort((a, b) => a.distance - b.distance || a.handle.id - b.handle.id).map(({ handle }) => handle);
  }

  /** A checked value for each column: the one given, or else its default. */
  initialValues(table: EntityTable, given: Values): unknown[] {
    return table.columns.map((column) => {
      const { name, kind } = column.spec;
      const cleared = kind === "optional" && name in given;
      return given[name] !== undefined || cleared ? column.check(given[name]) : this.defaultFor(column);
    });
  }

  private defaultFor(column: Column): unknown {
    if (column.spec.kind !== "uuid" || column.spec.default !== undefined) return column.initial;
    const { clock, random } = this.needs;
    return v7({ msecs: Math.floor(clock.nowMs), random: Uint8Array.from({ length: 16 }, () => random() * 256) });
  }

  spawn(table: EntityTable, given: unknown): Handle {
    const { config, transaction, state } = this.needs;
    const slots = this.ownSlots;
    if (slots.liveCount >= config.limits.entities && !state.isExempt) {
      throw new Fault("too_many_entities", `A room holds at most ${config.limits.entities} entities.`);
    }
    const values = this.initialValues(table, checkKeys(table.fields, given ?? {}, table.name));
    transaction.checkWritable();
    state.grow(table.bytesFor(values));
    transaction.record(() => {
      slots.end(handle);
      this.free(handle.id);
    });
    const handle = slots.open(table);
    table.write(handle.$row, values);
    transaction.touch(handle, transaction.durableMarks | SPAWNED);
    return handle;
  }

  /** Runs code whose spawns and writes no limit refuses. */
  exempt<T>(work: () => T): T {
    return this.needs.state.exempt(work);
  }

  /** Ends an entity's life. What is attached to it is detached, and stays where it is. */
  destroy(handle: Handle): void {
    const { transaction, state, attachments } = this.needs;
    if (attachments.any) for (const child of attachments.childrenOf(handle)) this.detach(child);
    transaction.checkWritable();
    transaction.witness?.beforeWrite(handle, 0);
    transaction.record(() => {
      this.ownSlots.revive(handle);
      this.destroyed.pop();
    });
    this.reindex(handle, handle.$tags, undefined);
    this.destroyed.push({ handle, row: handle.$row });
    this.ownSlots.end(handle);
    state.shrink(handle.$table.bytesFor(handle.$last ?? []));
  }

  /** Stores an entity as it is, and has clients snap to it. */
  markJumped(handle: Handle): void {
    const { transaction, attachments } = this.needs;
    transaction.touch(handle, transaction.durableMarks | JUMPED);
    for (const child of attachments.childrenOf(handle)) this.markJumped(child);
  }

  attach(child: Handle, parent: Handle, offset: Point): void {
    const { attachments } = this.needs;
    attachments.check(child, parent);
    this.setTags(child, { attachment: { id: parent.id, generation: parent.generation, offset } });
    attachments.place(child, parent);
  }

  detach(child: Handle): void {
    this.setTags(child, { attachment: undefined });
  }

  /**
   * At boot, puts each attached entity back on its parent. A crash may have stored the two at different moments, and
   * `migrate` may have changed either.
   */
  mendAttachments(): void {
    const { attachments } = this.needs;
    for (const child of attachments.allChildren()) {
      const parent = attachments.parentOf(child);
      if (parent?.$table.position && child.$table.position) attachments.place(child, parent);
      else this.detach(child);
    }
  }

  /** Changes some of a live entity's tags. Unless it has a team of its own, it takes its owner's. */
  setTags(handle: Handle, changed: Partial<EntityTags>): void {
    const { transaction, state, teamOf } = this.needs;
    const before = handle.$tags;
    const tags = { ...(before ?? NO_TAGS), ...changed };
    if (!tags.ownTeam) tags.team = tags.ownerId === undefined ? undefined : teamOf(tags.ownerId);
    const after = sameValue(tags, NO_TAGS) ? undefined : tags;
    if (sameValue(before, after)) return;
    transaction.touch(handle);
    const bytes = heapBytes(after) - heapBytes(before);
    // The room changes owners and teams itself, when nobody could be told of a refusal. Only an overlay can be large.
    if (changed.overlay) state.grow(bytes);
    else state.count(bytes);
    handle.$table.tagsColumn.assign(handle.$row, after);
    this.reindex(handle, before, after);
  }

  /** Has a player's entities follow a change of that player's team. */
  followTeam(playerId: string): void {
    for (const handle of this.ownedBy(playerId) ?? []) this.setTags(handle, {});
  }

  /** Moves an entity between the indexes of owners, overlays and attachments, and back again on a rollback. */
  private reindex(handle: Handle, before: EntityTags | undefined, after: EntityTags | undefined): void {
    if (before === after) return;
    const { transaction, overlays, attachments } = this.needs;
    transaction.onRollback(() => this.reindex(handle, after, before));
    this.ownership.move(handle, before?.ownerId, after?.ownerId);
    if (before?.overlay !== after?.overlay) overlays.set(handle, after?.overlay);
    if (before?.attachment !== after?.attachment) attachments.reindex(handle, before?.attachment, after?.attachment);
  }

  /** Once nothing of the tick can be rolled back: leaves a tombstone for each destroy, and gives those destroys. */
  settle({ ids }: RowChanges): readonly Destroyed[] {
    const { clock, epoch, overlays } = this.needs;
    const { destroyed, ownSlots: slots } = this;
    this.destroyed = [];
    for (const { handle } of destroyed) slots.bury({ id: handle.id, version: clock.tick, epoch, atMs: clock.nowMs });
    for (let i = 0; overlays.any && i < ids.count; i++) {
      const handle = slots.at(ids.items[i]);
      if (handle) overlays.measure(handle);
    }
    for (const table of slots.tables) table.updateGrid();
    return destroyed;
  }

  /** Called once the persister and the replicator have both read the tick's changes. */
  forgetAssignments(): void {
    for (const { columns } of this.slots.tables) for (const column of columns) column.forgetAssignments();
  }

  /** Called when a checkpoint is about to write every value. */
  markAllStored(): void {
    for (const { columns } of this.slots.tables) for (const column of columns) column.markAllStored();
  }

  /** Frees the slots whose tombstones have stood long enough, but none that a connection has yet to be told of (ID3). */
  expireTombstones(unsentDespawnIds: () => ReadonlySet<number>): void {
    const { config, clock } = this.needs;
    const standMs = Math.max(REUSE_DELAY_MS, config.graceMs);
    let unsent: ReadonlySet<number> | undefined;
    this.prune(({ id, atMs }) => {
      if (clock.nowMs - atMs < standMs) return false;
      unsent ??= unsentDespawnIds();
      return !unsent.has(id);
    });
  }

  /** Past the cap the oldest tombstones go early (ID4). Returns their ids. */
  capTombstones(): number[] {
    return this.prune(() => this.slots.tombstones.size > this.needs.config.limits.tombstones);
  }

  private prune(mayGo: (oldest: Tombstone) => boolean): number[] {
    const { tombstones } = this.ownSlots;
    const pruned: number[] = [];
    for (let oldest = tombstones.oldest(); oldest && mayGo(oldest); oldest = tombstones.oldest()) {
      tombstones.dropOldest();
      this.free(oldest.id);
      pruned.push(oldest.id);
    }
    return pruned;
  }

  private free(id: number): void {
    this.ownSlots.release(id);
    this.freedIds.push(id);
  }

  /** The slots freed since the last call. That is no durable change, but the next checkpoint has to hold it. */
  takeFreedIds(): number[] {
    const { freedIds } = this;
    this.freedIds = [];
    return freedIds;
  }

  /** At boot, fills the empty slots from storage. `read` gives each slot's newest record to the loader, in any order. */
  load(read: (loader: SlotLoader) => void): void {
    const slots = this.ownSlots;
    const tombstones: Tombstone[] = [];
    read({
      claim: (id, generation) => {
        // Every record of a slot that has lived has a generation above 0.
        if (slots.generations[id] > 0) return false;
        slots.setGeneration(id, generation);
        return true;
      },
      tombstone: (tombstone) => void tombstones.push(tombstone),
      entity: (id, table) => slots.occupy(id, table),
    });
    for (const table of slots.tables) this.adopt(table);
    for (const tombstone of tombstones.sort((a, b) => a.atMs - b.atMs)) slots.bury(tombstone);
    for (let id = slots.count - 1; id >= 0; id--) if (slots.contents[id] === FREE) slots.release(id);
  }

  /** Counts and indexes the entities that have been loaded into a table. */
  private adopt(table: EntityTable): void {
    const { state, overlays } = this.needs;
    state.count(table.countBytes());
    for (let row = 0; row < table.rowCount; row++) {
      const handle = table.tags[row] && this.slots.handlesOf(table).at(row);
      if (!handle) continue;
      const overlay = handle.$tags?.overlay;
      if (overlay && !isPlaceable(overlay)) throw new Fault("corrupt", "A stored overlay has an impossible box.");
      this.reindex(handle, undefined, handle.$tags);
      overlays.measure(handle);
    }
  }
}

/** How storage fills the slots. One that is claimed and given neither a tombstone nor an entity is free. */
export interface SlotLoader {
  /** Sets a slot's generation. Returns false, and changes nothing, if an earlier claim has. */
  claim(id: number, generation: number): boolean;
  tombstone(tombstone: Tombstone): void;
  /** Returns the new row, whose values have to be set before the loading ends. */
  entity(id: number, table: EntityTable): number;
}
