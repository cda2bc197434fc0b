// Keeps a room in storage, as a checkpoint and a journal. A tick with a durable change appends one journal entry,
// before anything of it is sent: its spawns and destroys, the fields that it wrote, its chunk edits, and a patch from each
// durable part. A tick with only volatile changes writes nothing. A few seconds after the first change, a checkpoint
// rewrites the pages and regions that have changed. That stores the volatile fields, and folds the journal.
import { trusted } from "../../base/data.ts";
import type { Boot, Store } from "../../storage/store.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Committed } from "../core/durable.ts";
import type { RoomLog } from "../core/log.ts";
import { DURABLE, SPAWNED } from "../core/transaction.ts";
import type { Seats } from "../players/seats.ts";
import type { WorldChanges } from "../world/changes.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { Tables } from "../world/tables/tables.ts";
import type { Terrain } from "../world/terrain.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { CostWarning } from "./cost-warning.ts";
import type { EntityPages } from "./format-2/entity-pages.ts";
import { EntryWriter } from "./format-2/entries.ts";
import type { HistoryLog } from "./history/log.ts";
import type { Recorder } from "./history/recorder.ts";
import type { Recovered } from "./recovery.ts";
import { type DurableParts, takePatches } from "./stored.ts";

/** How long a volatile change, or a generated chunk, may go unstored (ST2). */
export const CHECKPOINT_MS = 5000;

interface Needs {
  config: Config;
  store: Store;
  clock: Clock;
  log: RoomLog;
  slots: ReadonlySlots;
  terrain: Terrain;
  tables: Pick<Tables, "flush">;
  /** The receipts and forwards, which have to commit together with the effects of their letters. */
  post: { flush(): void };
  parts: DurableParts;
  seats: Pick<Seats, "all">;
  pages: EntityPages;
  checkpoints: Checkpoints;
  historyLog: HistoryLog;
  recorder: Recorder | undefined;
}

/** Commits each tick to the journal, and decides when a checkpoint is due. */
export class Persister {
  /** When the next checkpoint has to begin. */
  private dueAtMs = Infinity;
  /** When the one that is under way last took a step. */
  private steppedAtMs = -Infinity;
  /** Whether the next one has to be written in one go. */
  private urgent = false;
  private readonly entry: EntryWriter;
  private readonly costWarning: CostWarning;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.entry = new EntryWriter(needs.slots);
    this.costWarning = new CostWarning(needs.log);
  }

  /** When `checkpointIfDue` next has something to do. */
  get checkpointAtMs(): number {
    return this.isCheckpointing ? this.steppedAtMs + this.needs.config.tickMs : this.dueAtMs;
  }

  get isCheckpointing(): boolean {
    return this.needs.checkpoints.isUnderway;
  }

  get hasUnsavedChunks(): boolean {
    return this.needs.checkpoints.hasUnsavedChunks;
  }

  /** Whether the last checkpoint lacks anything that parking has to store. */
  get behind(): boolean {
    const waiting = Object.values(this.needs.parts).some((part) => part.hasUnstoredChanges);
    return this.checkpointAtMs < Infinity || this.hasUnsavedChunks || waiting;
  }

  /** Takes the room over, and brings what is `outdated` up to date, in one transaction (EP1). */
  begin(boot: Boot, outdated: Recovered["outdated"]): void {
    const { store, tables, checkpoints, historyLog, recorder } = this.needs;
    store.commit(() => {
      tables.flush();
      historyLog.followRules();
      recorder?.commit();
      historyLog.flush();
      if (outdated) checkpoints.writeConstants();
      if (outdated === "everything") checkpoints.replaceAll();
      else if (outdated) this.writeCheckpoint();
      else if (store.journal.unfolded.length > 0) this.checkpointBy(0);
      else checkpoints.markStranded();
      store.writeBoot(boot);
    });
    if (store.journal.full) store.commit(() => this.writeCheckpoint());
  }

  /** This boot has got past whatever stopped the ones before it (FL6). */
  forgetCrashes(): void {
    const { store } = this.needs;
    store.commit(() => store.boot && store.writeBoot({ ...store.boot, crashes: 0 }));
  }

  /** Commits a tick's durable changes, if it has any, as one row (ST3), beside the rows that it wrote to tables. */
  commit<Changes extends WorldChanges>(changes: Changes): Committed<Changes> {
    const { store, clock, tables, post, pages, recorder } = this.needs;
    const { rows } = changes;
    recorder?.endTick(rows);
    pages.markFreed();
    if (rows.durable) {
      store.commit(() => {
        tables.flush();
        post.flush();
        store.journal.append(...this.journalEntry(changes));
      });
    }
    recorder?.commit();
    if (rows.any || this.hasUnsavedChunks) this.checkpointBy(clock.nowMs + CHECKPOINT_MS);
    if (rows.costlyField !== undefined) this.costWarning.count(rows.costlyField, clock.tick);
    return trusted(changes);
  }

  private journalEntry({ rows: { ids, marks }, destroyed, chunks }: WorldChanges): Uint8Array[] {
    const { clock, parts, seats, pages, recorder } = this.needs;
    const { entry } = this;
    const addFields = (id: number) => {
      recorder?.anchor(id);
      entry.addFields(id);
    };
    for (let i = 0; i < ids.count; i++) {
      if (marks[i] & DURABLE) addFields(ids.items[i]);
      if (!(marks[i] & SPAWNED)) continue;
      entry.addSlot(ids.items[i]);
      pages.markSpawned(ids.items[i]);
    }
    for (const { handle } of destroyed) {
      entry.addSlot(handle.id);
      pages.markDestroyed(handle.id, handle.$table);
    }
    // Avatars that have moved ride along, so that nobody wakes inside a wall built since (ST2).
    for (const { avatar } of seats.all()) if (avatar) addFields(avatar.id);
    recorder?.commit();
    return entry.finish({
      tick: clock.tick,
      patches: takePatches(parts, (part) => part.takeChanges()),
      chunks: new Map(Array.from(chunks, ([key, edit]) => [key, edit.forJournal])),
    });
  }

  /** Has this tick end with a whole checkpoint, so that storage holds the volatile fields of one moment. */
  demandCheckpoint(): void {
    this.urgent = true;
  }

  /** Brings the next checkpoint forward. */
  private checkpointBy(atMs: number): void {
    this.dueAtMs = Math.min(this.dueAtMs, atMs);
  }

  /** Takes one step of a checkpoint. It is written in one go only when a backup, the journal or the chunks cannot wait. */
  checkpointIfDue(): void {
    const { config, store, terrain, clock, checkpoints, historyLog } = this.needs;
    const { nowMs } = clock;
    if (this.hasUnsavedChunks) this.checkpointBy(nowMs + CHECKPOINT_MS);
    if (this.urgent || store.journal.full || (terrain.isOverfull && this.hasUnsavedChunks)) {
      store.commit(() => this.writeCheckpoint());
    } else if (checkpoints.isUnderway ? nowMs !== this.steppedAtMs : nowMs >= this.dueAtMs || store.journal.long) {
      if (!checkpoints.isUnderway) this.beginCheckpoint();
      this.steppedAtMs = nowMs;
      store.commit(() => checkpoints.advance(config.limits.tickBytes));
    }
    if (historyLog.nextDueMs <= nowMs) store.commit(() => historyLog.flush());
    if (terrain.isOverfull) terrain.trim();
  }

  /** Inside a commit and between ticks, writes all that the last checkpoint lacks. */
  writeCheckpoint(): void {
    this.beginCheckpoint();
    this.needs.checkpoints.advance(Infinity);
  }

  private beginCheckpoint(): void {
    this.needs.checkpoints.begin();
    this.dueAtMs = Infinity;
    this.urgent = false;
  }
}
