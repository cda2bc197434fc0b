import type { Sql } from "../../storage/sql.ts";

/** One WebSocket, which may outlive the room's memory. Sending and closing never throw. */
export interface Socket {
  /** Copies the bytes. */
  send(bytes: Uint8Array): void;
  close(code: number, reason: string): void;
  /** What has been sent and has not left yet, where the platform tells. It may count too little. */
  queuedBytes?(): number;
  readAttachment(): unknown;
  writeAttachment(value: unknown): void;
  /** When the platform last answered a heartbeat on it, or 0. */
  heartbeatAt(): number;
}

/** What a room tells the directory about itself. */
export interface Listing {
  instance: string;
  open: boolean;
  tags: Record<string, string>;
  players: number;
  maxPlayers: number;
  playerIds: string[];
  closed: boolean;
}

export interface LogEntry {
  event: string;
  level: "info" | "warn" | "error";
  [key: string]: unknown;
}

/** All that a room has of the world outside: a Durable Object in production, a simulation in `testRoom`. */
export interface Platform {
  readonly name: string;
  readonly sql: Sql;
  /** The Worker's bindings, for tasks. */
  readonly env: unknown;
  /** Unix milliseconds. It may stand still between events. */
  now(): number;
  /** In [0, 1), and not predictable from earlier values. */
  random(): number;
  /** Returns the function that cancels it. A pending timer keeps the room from hibernating. */
  setTimer(run: () => void, delayMs: number): () => void;
  /** Sets or clears the one stored alarm, together with this turn's writes. */
  setAlarm(atMs: number | undefined): void;
  /** The open sockets, always as the same objects. */
  sockets(): Socket[];
  /** Throws this object's memory away and drops its sockets. */
  reset(reason: string): void;
  /** Deletes all that is stored, and the alarm. */
  freeStorage(): void;
  /** `error` is the exception that the entry tells of, if a developer needs its stack. */
  log(entry: LogEntry, error?: unknown): void;
  list?(listing: Listing): void;
  /** Is told when the room has gone, whether or not all storage has. */
  onErased?(): void;
  /** Hands a batch of letters to another room's object, and gives its reply. It may be lost, late or repeated. */
  post?(to: string, batch: unknown): Promise<unknown>;
  /** The rules that this object's own code has for a room's name. */
  rulesOf?(name: string): { version: number } | undefined;
}
