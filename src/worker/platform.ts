import type { DurableObjectState, DurableObjectStorage, WebSocket } from "@cloudflare/workers-types/index.ts";
import type { Listing, LogEntry, Platform, Socket } from "../room/core/platform.ts";
import { Timekeeper } from "../room/host/timekeeper.ts";
import type { Sql, SqlValue } from "../storage/sql.ts";
import { log, logFrames } from "./log.ts";

const OPEN = 1;

/** What a room needs of the world, from a Durable Object. */
export class ObjectPlatform implements Platform {
  readonly name: string;
  readonly env: unknown;
  readonly sql: ObjectSql;
  readonly timekeeper = new Timekeeper({ now: () => Date.now(), setTimer });
  list?: (listing: Listing) => void;
  onErased?: () => void;
  post?: Platform["post"];
  rulesOf?: Platform["rulesOf"];
  private readonly ctx: DurableObjectState;
  private readonly wrappers = new WeakMap<WebSocket, Socket>();
  /** Random bits are drawn in bulk: a game may ask for thousands of numbers a tick. */
  private readonly entropy = new Uint32Array(256);
  private entropyLeft = 0;

  constructor(ctx: DurableObjectState, env: unknown, name: string) {
    this.ctx = ctx;
    this.env = env;
    this.name = name;
    this.sql = new ObjectSql(ctx.storage);
  }

  now(): number {
    return Date.now();
  }

  random(): number {
    if (this.entropyLeft === 0) this.entropyLeft = crypto.getRandomValues(this.entropy).length;
    const high = this.entropy[--this.entropyLeft] >>> 11;
    return (high * 2 ** 32 + this.entropy[--this.entropyLeft]) / 2 ** 53;
  }

  setTimer(run: () => void, delayMs: number): () => void {
    return this.timekeeper.setTimer(run, delayMs);
  }

  // Storage writes are not awaited: the output gate holds every send behind them, and a failure resets the object.
  setAlarm(atMs: number | undefined): void {
    this.sql.rowsWritten++;
    if (atMs === undefined) void this.ctx.storage.deleteAlarm();
    else void this.ctx.storage.setAlarm(Math.max(Math.ceil(atMs), Date.now() + 1));
  }

  /** With SQLite both take effect before they return, so a join that comes next finds an empty database. */
  freeStorage(): void {
    void this.ctx.storage.deleteAlarm();
    void this.ctx.storage.deleteAll();
  }

  sockets(): Socket[] {
    const open = this.ctx.getWebSockets().filter((socket) => socket.readyState === OPEN);
    return open.map((socket) => this.wrap(socket));
  }

  wrap(socket: WebSocket): Socket {
    const wrapper = this.wrappers.get(socket) ?? new ObjectSocket(this.ctx, socket);
    this.wrappers.set(socket, wrapper);
    return wrapper;
  }

  reset(reason: string): void {
    this.ctx.abort(reason);
  }

  log(entry: LogEntry, error?: unknown): void {
    log({ room: this.name, ...entry });
    logFrames(entry.where ?? entry.event, error);
  }
}

/** In production the clock moves only by a timer's whole milliseconds, so a wait for a fraction would never end. */
function setTimer(run: () => void, delayMs: number): () => void {
  const timer = setTimeout(run, Math.ceil(delayMs));
  return () => clearTimeout(timer);
}

class ObjectSocket implements Socket {
  private readonly ctx: DurableObjectState;
  private readonly socket: WebSocket;

  constructor(ctx: DurableObjectState, socket: WebSocket) {
    this.ctx = ctx;
    this.socket = socket;
  }

  send(bytes: Uint8Array): void {
    try {
      this.socket.send(bytes);
    } catch {
      // The socket is closing, and its close event tells the room.
    }
  }

  close(code: number, reason: string): void {
    try {
      this.socket.close(code, reason);
    } catch {
      // It was closed already.
    }
  }

  queuedBytes(): number {
    return this.socket.bufferedAmount;
  }

  readAttachment(): unknown {
    return this.socket.deserializeAttachment() ?? undefined;
  }

  writeAttachment(value: unknown): void {
    this.socket.serializeAttachment(value);
  }

  heartbeatAt(): number {
    return this.ctx.getWebSocketAutoResponseTimestamp(this.socket)?.getTime() ?? 0;
  }
}

class ObjectSql implements Sql {
  rowsWritten = 0;
  private readonly storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.storage = storage;
  }

  exec(query: string, ...bindings: SqlValue[]): Record<string, unknown>[] {
    const cursor = this.storage.sql.exec(query, ...bindings);
    const rows: Record<string, unknown>[] = cursor.toArray();
    this.rowsWritten += cursor.rowsWritten;
    for (const row of rows) {
      for (const [column, value] of Object.entries(row)) {
        if (value instanceof ArrayBuffer) row[column] = new Uint8Array(value);
      }
    }
    return rows;
  }

  transaction<T>(run: () => T): T {
    return this.storage.transactionSync(run);
  }
}
