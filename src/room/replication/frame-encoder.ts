import type { ReadonlyIntList } from "../../base/int-list.ts";
import type { ChunkRecord, Frame } from "../../protocol/frames.ts";
import type { EntityView } from "./view.ts";

/** What is owed to one connection in one tick, whichever version of the wire will carry it. */
export interface FramePlan extends Omit<Frame, "chunks"> {
  chunkRecords: readonly ChunkRecord[] | undefined;
}

/** A frame's despawns and records. */
export interface EntitySection {
  /** Undefined when there are none. They are good until the encoder is next used for entities. */
  bytes: Uint8Array | undefined;
  /** The steps that are sent in place of records, on a wire that has a motion section. */
  motion?: Uint8Array;
  /** On such a wire, the entities that have stepped and get a record. */
  missedSteps?: ReadonlyIntList;
  /** What the records and the steps take. Despawns are exempt from the budget. */
  recordBytes: number;
}

/**
 * One version of the wire, for one tick. It lays out bytes and decides nothing: it changes no viewer, and the planner
 * knows no layout. `place` and `places` are of entries in the view that are owed a record.
 */
export interface FrameEncoder {
  /** Undefined if the records pass `maxRecordBytes`. They seldom do, so the planner tries them all before it weighs any. */
  entitySection(view: EntityView, places: ReadonlyIntList, maxRecordBytes: number): EntitySection | undefined;
  /** The same for a client that has had a snapshot, when `places` are all that it is owed. `shared` is for the common view. */
  allNews(
    view: EntityView,
    places: ReadonlyIntList,
    maxRecordBytes: number,
    shared?: boolean,
  ): EntitySection | undefined;
  recordBytes(view: EntityView, place: number): number;
  chunkBytes(record: ChunkRecord): number;
  /** The bytes are good only until anything else is encoded. */
  frame(plan: FramePlan): Uint8Array;
}
