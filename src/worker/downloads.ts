import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Platform } from "../room/core/platform.ts";
import { Backup } from "../storage/backup.ts";

/** The backups that are being streamed out of one room. None of them can slow it, fail its commit or fill its memory. */
export class Downloads {
  private readonly platform: Platform;
  /** Oldest first, each with the function that cuts it off. */
  private readonly running = new Map<Backup, (error: unknown) => void>();

  constructor(platform: Platform) {
    this.platform = platform;
  }

  start(): Response {
    const backup = new Backup(this.platform.sql);
    // Read before answering, so that damage near the front gets an error status rather than a cut.
    let first = backup.next();
    let cancelStall = () => {};
    const end = () => {
      cancelStall();
      this.running.delete(backup);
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
    this.platform.sql.beforeOverwrite = (table, index) => this.keep(table, index);
    this.shed();
    const headers = { "Content-Type": "application/octet-stream", "Edgeroom-Bytes": String(backup.bytes) };
    return new Response(body, { headers });
  }

  cutAll(reason: string): void {
    for (const backup of this.running.keys()) this.cut(backup, reason);
  }

  private keep(table: string, index: number): void {
    for (const backup of this.running.keys()) this.guard(backup, () => backup.keep(table, index));
    this.shed();
  }

  private shed(): void {
    for (const backup of this.running.keys()) {
      const keptBytes = [...this.running.keys()].reduce((sum, each) => sum + each.keptBytes, 0);
      if (this.running.size > LIMITS.backups) this.cut(backup, "Too many backups were being read at once.");
      else if (keptBytes > LIMITS.backupKeptBytes) this.cut(backup, "The room changed faster than it was read.");
    }
  }

  private guard(backup: Backup, read: () => void): void {
    try {
      read();
    } catch (error) {
      this.running.get(backup)?.(error);
    }
  }

  private cut(backup: Backup, reason: string): void {
    this.running.get(backup)?.(new RoomError("busy", `The backup was cut off. ${reason}`));
  }
}
