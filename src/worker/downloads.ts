import { LIMITS } from "../base/limits.ts";
import { type Cache, isolateCaches } from "../room/core/caches.ts";
import type { Platform } from "../room/core/platform.ts";
import { Backup, cutOff } from "../storage/backup.ts";

/** The backups that are being streamed out of one room. None of them can slow it, fail its commit or fill its memory. */
export class Downloads implements Cache {
  readonly costly = true;
  private readonly platform: Platform;
  /** Oldest first, each with the function that cuts it off. */
  private readonly running = new Map<Backup, (error: unknown) => void>();

  constructor(platform: Platform) {
    this.platform = platform;
  }

  /** What they keep of the rows that have been overwritten. */
  get bytes(): number {
    return this.running.keys().reduce((sum, { keptBytes }) => sum + keptBytes, 0);
  }

  /** The oldest give way. Each is cut off when its reader next asks. */
  shrinkTo(bytes: number): void {
    for (const backup of this.running.keys()) if (this.bytes > bytes && backup.keptBytes > 0) backup.abandon();
  }

  /** `journal` has the indexes of the journal's blobs that the room still needs. */
  start(journal: ReadonlySet<number>, withHistory: boolean): Response {
    const backup = new Backup(this.platform.sql, journal, withHistory);
    // Read before answering, so that damage near the front gets an error status rather than a cut.
    let first = backup.next();
    let cancelStall = () => {};
    const end = () => {
      cancelStall();
      this.running.delete(backup);
      isolateCaches.report(this);
      if (this.running.size === 0) this.platform.sql.beforeOverwrite = undefined;
    };
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.running.set(backup, (error) => {
          end();
          this.platform.log({ event: "backup_failed", level: "warn", error });
          controller.error(error);
        });
      },
      pull: (controller) => {
        cancelStall();
        cancelStall = this.platform.setTimer(() => this.cut(backup, "Its reader stalled."), LIMITS.transferStallMs);
        this.guard(backup, () => {
          const piece = first ?? backup.next();
          first = undefined;
          if (piece) return controller.enqueue(piece);
          end();
          controller.close();
        });
      },
      cancel: end,
    });
    this.platform.sql.beforeOverwrite = (table, place) => this.keep(table, place);
    for (const oldest of this.running.keys()) {
      if (this.running.size > LIMITS.backups) this.cut(oldest, "Too many backups were being read at once.");
    }
    const headers = { "Content-Type": "application/octet-stream", "Edgeroom-Bytes": String(backup.bytes) };
    return new Response(body, { headers });
  }

  cutAll(reason: string): void {
    for (const backup of this.running.keys()) this.cut(backup, reason);
  }

  private keep(table: string, place: number | Uint8Array): void {
    for (const backup of this.running.keys()) this.guard(backup, () => backup.keep(table, place));
    this.shrinkTo(LIMITS.backupKeptBytes);
    isolateCaches.report(this);
  }

  private guard(backup: Backup, read: () => void): void {
    try {
      read();
    } catch (error) {
      this.running.get(backup)?.(error);
    }
  }

  private cut(backup: Backup, reason: string): void {
    this.running.get(backup)?.(cutOff(reason));
  }
}
