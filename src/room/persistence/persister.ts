// Keeps a room in storage, as a checkpoint and a journal. A tick with a durable change appends one journal entry,
// before anything of it is sent: the records of the slots that it changed, its chunk edits, and a patch from each durable
// part. A tick with only volatile changes writes nothing. A few seconds after the first change, a checkpoint rewrites
// the dirty pages and regions and a snapshot of every part. That stores the volatile fields, and folds the journal.
import { grown } from "../../base/arrays.ts";
import { ByteWriter } from "../../base/bytes.ts";
import { trusted, type Values } from "../../base/data.ts";
import { type Boot, HEAD, type Store } from "../../storage/store.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Committed, DurablePart } from "../core/durable.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomIdentity } from "../core/metadata.ts";
import { DURABLE, type RowChanges } from "../core/transaction.ts";
import type { Seats } from "../players/seats.ts";
import type { WorldChanges } from "../world/changes.ts";
import type { Entities } from "../world/entities.ts";
import type { Terrain } from "../world/terrain.ts";
import { CostWarning } from "./cost-warning.ts";
import { encodeDefinition } from "./format-1/definition.ts";
import { encodeHead, encodeJournalEntry } from "./format-1/room.ts";
import { PAGE_BITS, pageCount, writePage, writeSlot } from "./format-1/slots.ts";
import type { Regions } from "./regions.ts";
import type { DurableParts, EncodedChunks } from "./stored.ts";

/** How long a volatile change, or a generated chunk, may go unstored (ST2). */
const CHECKPOINT_MS = 5000;

interface Needs {
  config: Config;
  identity: RoomIdentity;
  store: Store;
  clock: Clock;
  log: RoomLog;
  entities: Entities;
  terrain: Terrain;
  regions: Regions;
  parts: DurableParts;
  seats: Pick<Seats, "all">;
}

export class Persister {
  /** When the changes that are only in memory or the journal have to be in a checkpoint. */
  private dueAtMs = Infinity;
  /** The pages that differ from their stored rows. */
  private readonly dirtyPages: boolean[] = [];
  /** By id: 1 for an entity whose volatile fields have changed since it was last in the journal. */
  private unjournalled = new Uint8Array(0);
  /** Unsaved chunks that no checkpoint can save, since their region is damaged. */
  private strandedChunks = 0;
  private readonly slotRecords = new ByteWriter();
  private readonly definition: Uint8Array;
  private readonly parts: [name: string, part: DurablePart<unknown>][];
  private readonly costWarning: CostWarning;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.definition = encodeDefinition(needs.config);
    this.parts = Object.entries(needs.parts);
    this.costWarning = new CostWarning(needs.log);
  }

  get checkpointAtMs(): number {
    return this.dueAtMs;
  }

  get hasUnsavedChunks(): boolean {
    return this.needs.terrain.unsaved.size > this.strandedChunks;
  }

  /** Whether the last checkpoint lacks anything that parking has to store. */
  get behind(): boolean {
    const waiting = this.parts.some(([, part]) => part.hasUnstoredChanges);
    return this.dueAtMs < Infinity || this.hasUnsavedChunks || waiting;
  }

  /** Takes the room over, in one transaction (EP1). With `rewrite`, storage is not as memory is, and gets all of it. */
  begin(boot: Boot, rewrite: boolean): void {
    const { store, entities, terrain } = this.needs;
    this.strandedChunks = terrain.unsaved.size;
    for (let page = 0; page < pageCount(entities.slots); page++) this.dirtyPages[page] = rewrite;
    store.commit(() => {
      store.writeBoot(boot);
      if (rewrite) this.writeCheckpoint();
    });
  }

  /** Commits a tick's durable changes, if it has any, as one row (ST3). */
  commit<Changes extends WorldChanges>(changes: Changes): Committed<Changes> {
    const { store, clock } = this.needs;
    const { rows } = changes;
    this.markDirty(changes);
    if (rows.durable) store.commit(() => store.journal.append(this.journalEntry(changes)));
    else this.markUnjournalled(rows);
    if (rows.any || this.hasUnsavedChunks) this.checkpointBy(clock.nowMs + CHECKPOINT_MS);
    if (rows.costlyField !== undefined) this.costWarning.count(rows.costlyField, clock.tick);
    return trusted(changes);
  }

  private markDirty({ rows: { ids }, destroyed }: WorldChanges): void {
    const { dirtyPages } = this;
    const capacity = this.needs.entities.slots.contents.length;
    if (this.unjournalled.length < capacity) this.unjournalled = grown(this.unjournalled, capacity);
    for (let i = 0; i < ids.count; i++) dirtyPages[ids.items[i] >> PAGE_BITS] = true;
    for (const { handle } of destroyed) dirtyPages[handle.id >> PAGE_BITS] = true;
    this.markFreedDirty();
  }

  private markFreedDirty(): void {
    for (const id of this.needs.entities.takeFreedIds()) this.dirtyPages[id >> PAGE_BITS] = true;
  }

  private markUnjournalled({ ids }: RowChanges): void {
    const { unjournalled } = this;
    for (let i = 0; i < ids.count; i++) unjournalled[ids.items[i]] = 1;
  }

  private journalEntry(changes: WorldChanges): Uint8Array {
    const slotRecords = this.changedSlots(changes);
    const patches = this.patches((part) => part.takeChanges());
    const chunks = new Map(Array.from(changes.chunks, ([key, edit]) => [key, edit.forJournal]));
    return encodeJournalEntry({ tick: this.needs.clock.tick, patches, chunks }, slotRecords);
  }

  /** Avatars that have moved ride along, so that nobody wakes inside a wall built since (ST2). */
  private changedSlots({ rows, destroyed }: WorldChanges): Uint8Array {
    const { slots } = this.needs.entities;
    const { slotRecords, unjournalled } = this;
    const { ids, marks } = rows;
    const write = (id: number) => {
      writeSlot(slotRecords, slots, id);
      unjournalled[id] = 0;
    };
    slotRecords.clear();
    for (let i = 0; i < ids.count; i++) {
      if (marks[i] & DURABLE) write(ids.items[i]);
      else unjournalled[ids.items[i]] = 1;
    }
    for (const { avatar } of this.needs.seats.all()) if (avatar && unjournalled[avatar.id] === 1) write(avatar.id);
    for (const { handle } of destroyed) write(handle.id);
    return slotRecords.view();
  }

  private patches(take: (part: DurablePart<unknown>) => unknown): Values {
    const patches: Values = {};
    for (const [name, part] of this.parts) {
      const patch = take(part);
      if (patch !== undefined) patches[name] = patch;
    }
    return patches;
  }

  /** Brings the next checkpoint forward. */
  checkpointBy(atMs: number): void {
    this.dueAtMs = Math.min(this.dueAtMs, atMs);
  }

  checkpointIfDue(): void {
    const { config, store, terrain, clock } = this.needs;
    const overfull = terrain.world.residentBytes > config.limits.residentChunkBytes;
    if (this.hasUnsavedChunks) this.checkpointBy(overfull ? clock.nowMs : clock.nowMs + CHECKPOINT_MS);
    if (clock.nowMs >= this.dueAtMs || store.journal.full) store.commit(() => this.writeCheckpoint());
    if (overfull) terrain.world.trim();
  }

  /** Inside a commit and between ticks, folds the journal and the volatile fields into pages, regions and the head. */
  writeCheckpoint(): void {
    const { store, identity, clock } = this.needs;
    const { seed, settings } = identity;
    const pages = this.writePages();
    const stranded = this.writeRegions();
    const entry = { tick: clock.tick, patches: this.patches((part) => part.snapshot()), chunks: stranded };
    const folded = store.journal.last;
    store.meta.write(HEAD, encodeHead({ definition: this.definition, folded, pages, seed, settings, entry }));
    store.journal.fold();
    this.strandedChunks = stranded.size;
    this.dueAtMs = Infinity;
  }

  /** Returns how many pages there are. */
  private writePages(): number {
    const { store, entities } = this.needs;
    const writer = new ByteWriter();
    const pages = pageCount(entities.slots);
    this.markFreedDirty();
    for (let page = 0; page < pages; page++) {
      // A page that has never been written has no entry.
      if (this.dirtyPages[page] === false) continue;
      writer.length = 0;
      writePage(writer, entities.slots, page);
      store.pages.write(page, writer.view());
      this.dirtyPages[page] = false;
    }
    return pages;
  }

  /** Returns the chunks whose region is damaged, for the head. */
  private writeRegions(): EncodedChunks {
    const { terrain, regions, log } = this.needs;
    const keys = [...terrain.unsaved.keys()];
    const encode = (key: number) => terrain.encodeForCheckpoint(key);
    const stranded = regions.save(keys, encode, (error) => log.report("checkpoint", error));
    for (const key of keys) if (!stranded.has(key)) terrain.markSaved(key);
    return stranded;
  }
}
