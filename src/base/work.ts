// Work is counted and never timed, because a Worker's clock stands still while it computes. The prices say what each
// thing costs beside the others. One unit is about a microsecond on the machine that docs/performance.md describes.

export const WORK = {
  /** A command, timer, action or task's end, with its result. */
  job: 8,
  /** Each value in a command's arguments, to unpack and check, and each of their bytes. */
  argumentValue: 0.25,
  argumentByte: 0.002,
  /** A change that a handler could take back, such as its first write to an entity. */
  change: 1,
  /** Each entry of an entity's map, which a handler's first write to it copies and measures. */
  mapEntry: 1,
  /** Each byte of memory in a list or a map that is assigned, and so checked, copied and compared. */
  assignedByte: 0.04,
  /** An entity that `all` or `owned` lists, and one that `near` finds. */
  entityListed: 0.02,
  entityFound: 0.25,
  /** One recipient of one event, and each byte that it is sent. */
  eventRecipient: 0.5,
  eventByte: 0.002,
  /** A call that writes cells; each of its cells; and each chunk that a handler edits. */
  cellWrite: 0.1,
  cell: 0.004,
  chunkEdited: 20,
  /** Each byte of a chunk that is edited for the first time in a tick, and so has to be encoded. */
  editedChunkByte: 0.1,
  /** A chunk that is read from storage or generated. */
  chunkLoaded: 100,
  /** A ray, a sweep or a verdict; and each chunk that a ray or a sweep looks into. */
  query: 0.2,
  chunkCrossed: 0.05,
  /** One expansion of a path search. */
  expansion: 0.3,
  /** A letter that is written or read, and each of its bytes. */
  letter: 10,
  letterByte: 0.01,
  /** A table's row that is read or written, and each of its bytes. An index entry that is read, and one that is written. */
  rowRead: 10,
  rowWritten: 15,
  rowByte: 0.02,
  indexEntryRead: 2,
  indexEntryWritten: 8,
  /** An entity in the view that a snapshot begins with, to find and to sort. */
  viewEntry: 0.4,
} as const;

/** Counts up for as long as it lives. Whoever wants to know what some code cost takes the difference. */
export class WorkMeter {
  units = 0;
  /** Bytes that handlers have added to the journal. */
  bytes = 0;
}
