import { CLIENT_LIMITS, RESIDENT_CHUNK_BYTES } from "./client-limits.ts";

const KiB = 1024;
const MiB = 1024 * KiB;

/** The limits that a game may set, through `limits` in its rules. Each comment gives the outcome past the limit. */
export const DEFAULT_LIMITS = {
  /** One client message. The connection is closed with `too_large`. */
  messageBytes: 64 * KiB,
  /** The sustained rate of messages from one connection. It is closed with `rate_limited`. */
  messagesPerSecond: 120,
  /** The messages that one connection may send at once. It is closed with `rate_limited`. */
  messageBurst: 240,
  /** Commands that one client has sent and not seen answered. `call` rejects with `too_many_commands`. */
  unansweredCommands: 256,
  /** Live entities. `spawn` throws `too_many_entities`. */
  entities: 200_000,
  /** Tombstones. The oldest are pruned, and connections that still hold one get a snapshot. */
  tombstones: 100_000,
  /** Entries in all views together. Further entities wait to be disclosed, except to their owners. */
  viewEntries: 1_000_000,
  /** Cells that one handler writes. It rolls back with `too_large`. */
  handlerCells: 16 * MiB,
  /** Bytes that one handler adds to storage. It rolls back with `too_large`. */
  handlerBytes: 16 * MiB,
  /**
   * Work for one tick's commands and timers together, in units of about a microsecond. The rest wait. Snapshots have as
   * much again.
   */
  tickWork: 25_000,
  /** Bytes that one tick's commands and timers write together. The rest wait. Snapshots have as much again. */
  tickBytes: 2 * MiB,
  /** The memory of entities, timers, tasks and unacknowledged events. Growth is refused with `too_large`. */
  stateBytes: 64 * MiB,
  /** The rows of all tables on disk, with their keys. Growth is refused with `too_large`. */
  tableBytes: 1024 * MiB,
  /** Chunks in memory. Those not used lately are dropped, once they are stored. */
  residentChunkBytes: RESIDENT_CHUNK_BYTES,
  /** Durable events that a seat has not acknowledged. The seat ends with `seat_expired`. */
  eventBacklog: 4096,
  /** The bytes of those events. The seat ends with `seat_expired`. */
  eventBacklogBytes: 4 * MiB,
  /** Stored timers. `schedule` throws `too_many_timers`. */
  timers: 10_000,
  /** Unfinished tasks. `startTask` throws `too_many_tasks`. */
  tasks: 1000,
  /** One message or transfer, with what it carries. `send` and `transfer` throw `too_large`. */
  letterBytes: MiB,
  /** All the messages and transfers that have no answer yet. `send` and `transfer` throw `too_large`. */
  outboxBytes: 4 * MiB,
  /** Tasks that run at once. The rest wait, in order. Cloudflare lets six requests await their answers at a time. */
  runningTasks: 6,
  /** Runs of one task. Then `failed` is called. */
  taskAttempts: 5,
  /** How long one run of a task may take. Its `signal` aborts, and it counts as failed. */
  taskTimeoutMs: 30_000,
  /** Bytes sent to a connection and not acknowledged. It is skipped until it catches up. */
  unacknowledgedBytes: 512 * KiB,
  /** How long a client with frames to read may show no progress. The connection is closed with `too_slow`. */
  stallMs: 10_000,
  /** How long a socket may send nothing, heartbeats included. It is closed with `timed_out`. */
  silenceMs: 30_000,
  /** The width of a generation. A slot that has used them all is retired. */
  generationBits: 32,
};

export type Limits = typeof DEFAULT_LIMITS;

/** The limits that the formats and the platform fix. */
export const LIMITS = {
  ...CLIENT_LIMITS,
  /** Nesting in a client message. The connection is closed with `bad_message`. */
  messageDepth: 16,
  /** Definitions past these are refused with `invalid_definition`. */
  players: 1000,
  tickRate: 60,
  viewRadius: 256,
  rewindMs: 5000,
  /** A timer's delay, or a grace period: ten years. Refused with `invalid_value`. */
  delayMs: 10 * 365 * 24 * 3600 * 1000,
  /** A room's name in UTF-8. Refused with `invalid_room_name`. */
  roomNameBytes: 128,
  /** A player's name, in characters. Refused with `invalid_value`. */
  nameLength: 64,
  /** An imported file, inflated. Refused with `too_large`. */
  importBytes: 256 * MiB,
  /** The cells that an imported file places, the nodes of its scene or its palette, and its nesting. The same. */
  importCells: 256 * MiB,
  importNodes: 500_000,
  importDepth: 512,
  /** NBT tags in a schematic, block entities included. The same. */
  importTags: 32 * MiB,
  /** How long `edgeroom bots` plays. A longer run is refused before it starts. */
  botSeconds: 3600,
  /** One SQLite row, which production caps at 2 MB. A larger blob is split over rows. */
  rowBytes: 1_900_000,
  /** Tables, the indexes of each, and the `max` of an indexed string. Refused with `invalid_definition`. */
  tables: 64,
  tableIndexes: 8,
  indexedLength: 1024,
  /** One row of a table as it is stored. `set` throws `too_large`. */
  tableRowBytes: 128 * KiB,
  /** What one `list` may read: bytes of rows, and entries that it passes over. It throws `too_large`. */
  queryBytes: 16 * MiB,
  queryEntries: 100_000,
  /** A table whose index a query may finish building. In a larger one it throws `index_building` meanwhile. */
  urgentIndexRows: 200_000,
  urgentIndexBytes: 64 * MiB,
  /** One batch of letters, unless its first letter is larger. The rest go in the next. */
  batchLetters: 512,
  batchBytes: MiB,
  /** Batches that one room has on their way, and that wait in one for its tick. The others are sent again later. */
  batchesInFlight: 64,
  waitingBatches: 1024,
  waitingBatchBytes: 8 * MiB,
  /** The rooms that a traveller has come through and that are told when the seat ends. Any earlier learns it at a join. */
  trailRooms: 16,
  /** Sockets beyond `maxPlayers` that have not yet said hello. The oldest is closed with `timed_out`. */
  waitingSockets: 64,
  /** Bytes that a client has acknowledged while they still wait in its socket. It is closed with `too_slow`. */
  unreadBytes: MiB,
  /** What one tick's news may take beyond the connections' own budgets. The other connections are skipped for that tick. */
  surgeBytes: 8 * MiB,
  /** Actions from outside that wait for the next tick. `act` rejects with `overloaded`. */
  waitingActions: 1024,
  /** Inputs that wait for their step: the oldest takes effect early. */
  waitingInputs: 64,
  /** The spawns of one predicted command that become their guesses' objects. The rest come as new objects. */
  predictedSpawns: 64,
  /** Entities that one player's `move` writes, and reads, whose numbers are sent exactly. The rest are sent rounded. */
  exactWritten: 32,
  exactRead: 4,
  /** Timers that are lined up in one tick, and chunks generated for streaming in one. The rest wait for the next. */
  timersPerTick: 1000,
  generatedPerTick: 64,
  /** Kicks remembered for clients that were offline. An older one is reported as `seat_expired`. */
  rememberedKicks: 64,
  /** One body of the admin `chunks` route: its chunks, materials and bytes. Refused with `too_large`. */
  transferChunks: 256,
  transferMaterials: 65_535,
  transferBytes: 8 * MiB,
  /** A JSON body sent to the admin API, and one sent to `/match`. Refused with `too_large`. */
  adminBodyBytes: MiB,
  matchBodyBytes: 64 * KiB,
  /** A token or guest key, and a player's claims as JSON, in bytes. Refused with `unauthorized`. */
  credentialBytes: 8 * KiB,
  claimsBytes: 4 * KiB,
  /** A listing's tags, and the characters in a tag's name or value. Refused with `invalid_value`. */
  tags: 8,
  tagLength: 64,
  /** Rooms, entities, rows or tombstones in one page. A larger `limit` is refused with `invalid_value`. */
  pageItems: 1000,
  /** The characters of JSON in a page of entities. The page ends early. */
  pageLength: MiB,
  /** What is read for one page of history. The page ends early. */
  historyPageSegments: 512,
  historyPageBytes: 2 * MiB,
  /** A replay, and the `stateBytes` of a room that one is made of. Refused with `too_large`. */
  replayBytes: 16 * MiB,
  replayStateBytes: 32 * MiB,
  /** What a migration may add to history. Past it, a replay cannot reach back before the migration. */
  migrationHistoryBytes: 8 * MiB,
  /** Matches that wait in one directory shard: refused with `overloaded`. Rooms tried for one: a new room is made. */
  waitingMatches: 1024,
  matchCandidates: 16,
  /** Matched players whom `onJoin` refused, and who are not sent to that room again. The oldest is forgotten. */
  rememberedRefusals: 256,
  /** Shards read for one page of rooms, and stale listings checked for it. The rest wait for a later request. */
  shardsPerPage: 16,
  rechecksPerPage: 32,
  /** The inspector's map: a wider side, in cells, is refused with `invalid_value`; more markers or chunks are left out. */
  mapSpan: 512,
  mapMarkers: 5000,
  mapChunks: 8192,
  /** Backups being downloaded at once, and the overwritten rows kept for them. The oldest is cut off. */
  backups: 4,
  backupKeptBytes: 32 * MiB,
  /** A backup that is uploaded in parts, each of `transferBytes` at most. Refused with `too_large`. */
  uploadBytes: 4096 * MiB,
  /** How long a backup or a restore may make no progress. It is cut off. */
  transferStallMs: 30_000,
} as const;
