// What storage holds, as the rest of the room sees it. Each format's folder turns its own layout into these and back.
import type { Values } from "../../base/data.ts";
import type { NamedSpec, RecordSpec } from "../../schema/spec.ts";
import type { Store } from "../../storage/store.ts";
import type { Material } from "../../voxel/types.ts";
import type { Config, StoredEntity } from "../core/config.ts";
import type { DurablePart } from "../core/durable.ts";
import type { Listing } from "../core/platform.ts";
import type { ParkedViewer } from "../replication/viewer.ts";
import type { SlotLoader } from "../world/entities.ts";
import type { EntityTable } from "../world/entity-table.ts";
import type { EncodedChunk } from "../world/terrain.ts";
import type { Shelves } from "./format-2/shelves.ts";

/** More slots than a rolled-back handler can leave without a record. */
export const UNRECORDED_SLOTS = 2 ** 20;

/** The room's durable parts, by the names that they are stored under. */
export type DurableParts = Readonly<Record<string, DurablePart<unknown>>>;

/** By name, what `take` gives for each part, unless that is nothing. */
export function takePatches(parts: DurableParts, take: (part: DurablePart<unknown>) => unknown): Values {
  const patches: Values = {};
  for (const name in parts) {
    const patch = take(parts[name]);
    if (patch !== undefined) patches[name] = patch;
  }
  return patches;
}

export type EncodedChunks = ReadonlyMap<number, EncodedChunk>;

/** What one tick changed, apart from entities. A checkpoint has one too, of the changes from an empty room. */
export interface Entry {
  tick: number;
  /** By the name of the part. Their shapes have not been checked. */
  patches: Values;
  chunks: EncodedChunks;
}

/** What stored state depends on in a game. A boot that finds another one is an upgrade. */
export interface StoredDefinition {
  version: number;
  entities: readonly RecordSpec[];
  settings: readonly NamedSpec[];
  materials: readonly Material[];
}

/** Puts an entity that was stored under another definition into its slot. */
export type EntityUpgrader = (id: number, entity: StoredEntity, tags: unknown) => void;

/** A room's last checkpoint, and the journal after it. */
export interface StoredRoom {
  seed: number;
  settings: Values;
  /** Undefined when it is the one in force. */
  definition: StoredDefinition | undefined;
  /** Whether its pages can stay as they are, unless `migrate` has to see the entities. */
  keepsPages: boolean;
  /** Loads the parts' collections. Then gives the checkpoint's entry and the journal's, reading one at a time. */
  readEntries(parts: DurableParts, shelves: Shelves): Iterable<Entry>;
  /** After the entries, loads each slot as it last was. */
  readSlots(target: SlotTarget): void;
}

/** Entities go straight into `tables`, unless they have to go through `upgrade`. */
interface SlotTarget {
  loader: SlotLoader;
  tables: readonly EntityTable[];
  shelves: Shelves;
  upgrade: EntityUpgrader | undefined;
}

/** What the alarm and the directory need to know of a parked room, so that they can leave it unloaded. */
export interface Summary {
  tick: number;
  /** When it next has work of its own. */
  dueAtMs: number;
  connected: number;
  provisional: boolean;
  listing: Listing;
}

export interface ParkedConnection extends ParkedViewer {
  connectionEpoch: number;
  input: Values;
  transits: number[];
}

/** Reads the blobs of one format. Each method throws `corrupt` for bytes that do not fit. */
export interface FormatReader {
  /** The pages and the unfolded journal are always in the format of the checkpoint's head. */
  room(head: Uint8Array, store: Store, config: Config): StoredRoom;
  /** The last journal entry that a checkpoint has made needless. */
  folded(head: Uint8Array): number;
  region(bytes: Uint8Array): EncodedChunks;
  summary(bytes: Uint8Array): Summary;
  connections(bytes: Uint8Array): ParkedConnection[];
}
