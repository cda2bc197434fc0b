// A checkpoint makes the journal needless up to the entry at which it began. It first writes the entities' changed
// pages, a tick's budget at a time, so a large one takes several ticks while the journal goes on. Each page holds what
// its cells are when it is written, and says which entry that was, so a crash between two steps loses nothing. The last
// step writes all the rest together: history's segment, the parts, the regions and the head.
import { CONSTANTS, HEAD, type Store } from "../../storage/store.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomIdentity } from "../core/metadata.ts";
import type { Entities } from "../world/entities.ts";
import type { Terrain } from "../world/terrain.ts";
import type { EntityPages } from "./format-2/entity-pages.ts";
import { saveCollections } from "./format-2/part-pages.ts";
import { encodeConstants, encodeHead } from "./format-2/room.ts";
import type { Shelves } from "./format-2/shelves.ts";
import type { HistoryLog } from "./history/log.ts";
import type { Recorder } from "./history/recorder.ts";
import type { Regions } from "./regions.ts";
import { type DurableParts, type EncodedChunks, takePatches } from "./stored.ts";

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
  shelves: Shelves;
  pages: EntityPages;
  historyLog: HistoryLog;
  recorder: Recorder | undefined;
}

/** Writes checkpoints. Each method that writes has to be called inside a commit, and between ticks. */
export class Checkpoints {
  /** The last journal entry before the checkpoint that is under way began. */
  private folding: number | undefined;
  /** Unsaved chunks that no checkpoint can save, since their region is damaged. */
  private strandedChunks = 0;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  get isUnderway(): boolean {
    return this.folding !== undefined;
  }

  get hasUnsavedChunks(): boolean {
    return this.needs.terrain.unsaved.size > this.strandedChunks;
  }

  /** After a boot with no journal to replay, the chunks that are unsaved came from the head. */
  markStranded(): void {
    this.strandedChunks = this.needs.terrain.unsaved.size;
  }

  /** Begins a checkpoint. One that is already under way becomes part of it. */
  begin(): void {
    this.needs.pages.oweChanged();
    this.folding = this.needs.store.journal.last;
  }

  /** Writes about `budget` bytes of pages, and if that was the last of them, the rest. */
  advance(budget: number): void {
    const { store, pages, historyLog, recorder } = this.needs;
    if (pages.writeOwed(store.journal.last, budget)) {
      this.finish(false);
    } else if (recorder) {
      recorder.anchorAll();
      historyLog.flush();
    }
  }

  writeConstants(): void {
    const { config, identity, store } = this.needs;
    store.meta.write(CONSTANTS, encodeConstants(config, identity));
  }

  /** Writes the whole room, in place of any pages and journal that storage has. The boot record has to follow. */
  replaceAll(): void {
    const { store, entities, shelves, pages } = this.needs;
    shelves.startOver();
    entities.markAllStored();
    this.begin();
    pages.writeOwed(store.journal.last, Infinity);
    this.finish(true);
    store.journal.restartAfter(store.journal.last);
  }

  private finish(whole: boolean): void {
    const { store, clock, parts, shelves, historyLog, recorder } = this.needs;
    const { journal } = store;
    const folded = this.folding ?? journal.last;
    recorder?.checkpoint();
    historyLog.flush();
    // Taking a paged part's changes tells its collections of those that had no row of their own.
    const patches = takePatches(parts, (part) => (part.snapshot ? part.snapshot() : void part.takeChanges()));
    saveCollections(parts, shelves, journal.last, whole);
    const stranded = this.writeRegions();
    store.meta.write(HEAD, encodeHead(folded, journal.last, shelves, { tick: clock.tick, patches, chunks: stranded }));
    journal.fold(folded);
    this.strandedChunks = stranded.size;
    this.folding = undefined;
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
