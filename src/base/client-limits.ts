// The limits that a page needs. A bundler keeps an object whole, so they are apart from the rest, in limits.ts.
const MiB = 1024 * 1024;

/** The default of `residentChunkBytes`, which a world made by `createWorld` has too. */
export const RESIDENT_CHUNK_BYTES = 32 * MiB;

/** Each comment gives the outcome past the limit. `LIMITS` has all of these too. */
export const CLIENT_LIMITS = {
  /** Definitions past these are refused with `invalid_definition`. */
  fieldsPerType: 64,
  fieldDepth: 8,
  entityTypes: 1000,
  motionTypes: 64,
  valueLength: MiB,
  /** A player's id or a team, in characters. Refused with `invalid_value`. */
  idLength: 128,
  /** Presses that wait for their step. `setInput` throws `too_many_presses`. */
  waitingPresses: 256,
  /** The magnitude of a coordinate. Refused with `invalid_value` for an entity and `out_of_bounds` for a cell. */
  coordinate: 1_048_576,
  /** Frames and deltas that a replica holds back, and for how long. It drops them and asks for one snapshot. */
  earlyPackets: 64,
  earlyMs: 1000,
  /** Events that wait on a client for a handler. The oldest is dropped and counted as `unhandled_event`. */
  waitingEvents: 256,
  /** The same, while the first snapshot streams and the game has had no chance to add a handler. */
  joiningEvents: 16_384,
  /** Materials in a world, air included. Refused with `invalid_definition`, or `too_large` from `paste`. */
  materials: 65_536,
  /** Chunks that one `fill` touches. Refused with `too_large`. */
  fillChunks: 262_144,
  /** The boxes of one entity's overlay, their cells, and the chunks they touch. Refused with `too_large`. */
  overlayBoxes: 256,
  overlayCells: 262_144,
  overlayChunks: 1024,
  /** Cells that a ray or a sweep travels inside the world, and a swept box's side. Refused with `too_large`. */
  castDistance: 16_384,
  sweptSide: 128,
  /** An agent's radius and height: refused with `invalid_value`. A larger step or drop counts as `agentReach`. */
  agentRadius: 10,
  agentHeight: 64,
  agentReach: 127,
  /** Live pins and sliced searches, the old blocks they keep, and the searches' scratch. The oldest is cancelled. */
  pins: 1024,
  retainedBytes: 16 * MiB,
  slicedSearchBytes: 40 * MiB,
  /** One search's expansions by default, its pages of 512 cells, and its open list. It ends as `partial`. */
  pathExpansions: 1_000_000,
  pathPages: 4096,
  pathOpen: 786_432,
  /** Changed chunks remembered for `stale`. A search older than them all counts as stale. */
  rememberedChanges: 16_384,
  /** A key of a map or a table, in characters. Refused with `invalid_value`. */
  keyLength: 512,
  /** The attachments between an entity and its root. `attach` throws `too_large`. */
  attachmentDepth: 16,
} as const;
