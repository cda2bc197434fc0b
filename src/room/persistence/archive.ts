import { ByteWriter, sameBytes } from "../../base/bytes.ts";
import type { Values } from "../../base/data.ts";
import { messageOf, RoomError } from "../../base/errors.ts";
import { pack, packBriefly } from "../../base/msgpack.ts";
import { HEAD, readPacked } from "../../storage/store.ts";
import type { RoomState } from "../state.ts";
import { applyEntry, type Entry, EntryWriter } from "./entries.ts";
import { DEFINITION_SHAPE, ENTRY_SHAPE, HEAD_SHAPE } from "./shapes.ts";
import { directLoader, loadSlots, writePage } from "./slots.ts";
import {
  carryOrDefault,
  checkUpgrade,
  type Definition,
  definitionOf,
  upgradeMaterials,
  upgradeSeats,
  upgradingLoader,
} from "./upgrade.ts";

/** How long a volatile change, or a generated chunk, may go unstored (ST2). */
const CHECKPOINT_MS = 5000;
/** A room is warned when a field's changes have cost this many rows in so many ticks. */
const COSTLY_ROWS = 90;
const COSTLY_TICKS = 100;

/** A checkpoint, but for its pages and regions. */
interface Head {
  /** The `Definition` that this and the journal after it were written under. */
  definition: Uint8Array;
  /** The last journal entry that it includes. */
  folded: number;
  pages: number;
  seed: number;
  settings: Values;
  entry: Entry;
}

/** Keeps a room in storage: a journal entry for each tick with a durable change, and now and then a checkpoint. */
export class Archive {
  /** When the changes that are only in memory or the journal have to be in a checkpoint. */
  checkpointAtMs = Infinity;
  private readonly entries: EntryWriter;
  private readonly definition: Uint8Array;
  /** Unsaved chunks that no checkpoint can save, since their region is damaged. */
  private stranded = 0;
  private costly = { sinceTick: 0, rows: 0, warned: false };
  private readonly state: RoomState;

  constructor(state: RoomState) {
    this.state = state;
    this.entries = new EntryWriter(state);
    this.definition = pack(definitionOf(state.config));
  }

  get hasUnsavedChunks(): boolean {
    return this.state.terrain.unsaved.size > this.stranded;
  }

  /** Whether storage lacks anything at all. */
  get behind(): boolean {
    return this.checkpointAtMs < Infinity || this.hasUnsavedChunks || this.state.seats.changed.size > 0;
  }

  /** Reads the last checkpoint and the journal into an empty state, and writes nothing. */
  recover(): { upgraded: boolean; replayed: boolean } {
    try {
      return this.read();
    } catch (cause) {
      // Contents that contradict each other trip the code that reads them. SQLite's own failures are plain errors.
      if (!(cause instanceof TypeError || cause instanceof RangeError)) throw cause;
      throw new RoomError("corrupt", `The stored room cannot be read: ${messageOf(cause)}`, { cause });
    }
  }

  private read(): { upgraded: boolean; replayed: boolean } {
    const { state } = this;
    const { store, registry, config } = state;
    const head = readPacked<Head>(store.meta.require(HEAD), "checkpoint", HEAD_SHAPE);
    const stored = sameBytes(head.definition, this.definition)
      ? undefined
      : readPacked<Definition>(head.definition, "definition", DEFINITION_SHAPE);
    const load = stored ? upgradingLoader(state, stored, checkUpgrade(stored, config)) : directLoader(registry);
    const journal = store.journal
      .replay(head.folded)
      .map((bytes) => readPacked<Entry>(bytes, "journal entry", ENTRY_SHAPE));
    for (const entry of [head.entry, ...journal]) applyEntry(state, entry);
    if (stored) upgradeMaterials(state);
    state.seed = head.seed;
    state.settings = carryOrDefault(config.game.settings, head.settings);
    for (const { profile } of state.seats.values()) profile.args = carryOrDefault(config.game.joinArgs, profile.args);
    loadSlots(
      state,
      head.pages,
      journal.flatMap(({ slots }) => slots ?? []),
      load,
    );
    if (stored) upgradeSeats(state);
    registry.dirtyPages.fill(stored !== undefined || journal.length > 0);
    this.stranded = journal.length > 0 ? 0 : state.terrain.unsaved.size;
    return { upgraded: stored !== undefined, replayed: journal.length > 0 };
  }

  /** Commits this tick's durable changes, if it has any, as one row (ST3). */
  commitTick(): void {
    const { changes, store, nowMs } = this.state;
    if (changes.durable) store.commit(() => store.journal.append(packBriefly(this.entries.changes())));
    if (changes.durable || changes.touched.length > 0 || this.hasUnsavedChunks) {
      this.checkpointAtMs = Math.min(this.checkpointAtMs, nowMs + CHECKPOINT_MS);
    }
    this.warnIfCostly();
  }

  checkpointIfDue(): void {
    const { store, terrain, config, nowMs } = this.state;
    const overfull = terrain.world.residentBytes > config.limits.residentChunkBytes;
    if (this.hasUnsavedChunks)
      this.checkpointAtMs = Math.min(this.checkpointAtMs, overfull ? nowMs : nowMs + CHECKPOINT_MS);
    if (nowMs >= this.checkpointAtMs || store.journal.full) store.commit(() => this.writeCheckpoint());
    if (overfull) terrain.world.trim();
  }

  /** Inside a commit and between ticks, folds the journal and the volatile fields into pages, regions and the head. */
  writeCheckpoint(): void {
    const { store, registry, terrain, seed, settings } = this.state;
    const writer = new ByteWriter();
    for (const [page, dirty] of registry.dirtyPages.entries()) {
      if (!dirty) continue;
      writer.length = 0;
      writePage(writer, registry, page);
      store.pages.write(page, writer.view());
    }
    const entry = { ...this.entries.whole(), chunks: terrain.save() };
    const { definition } = this;
    const head: Head = {
      definition,
      folded: store.journal.last,
      pages: registry.dirtyPages.length,
      seed,
      settings,
      entry,
    };
    store.meta.write(HEAD, packBriefly(head));
    store.journal.fold();
    registry.dirtyPages.fill(false);
    this.stranded = terrain.unsaved.size;
    this.checkpointAtMs = Infinity;
  }

  private warnIfCostly(): void {
    const { changes, tick } = this.state;
    const { costly } = this;
    if (!changes.culprit || costly.warned) return;
    if (tick - costly.sinceTick >= COSTLY_TICKS) Object.assign(costly, { sinceTick: tick, rows: 0 });
    if (++costly.rows < COSTLY_ROWS) return;
    costly.warned = true;
    const field = changes.culprit.path;
    this.state.log("warn", "row_every_tick", {
      field,
      message: `${field} costs a row nearly every tick. Make it volatile.`,
    });
  }
}
