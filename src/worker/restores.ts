import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Platform } from "../room/core/platform.ts";
import { badBackup, type ReadPiece } from "../storage/backup-upload.ts";
import { UploadParts } from "../storage/upload-parts.ts";

/** Replaces the room with a backup that is read piece by piece, and gives the answer. */
type Restore = (read: ReadPiece) => Promise<object>;

const brokeOff = () => badBackup("The upload stalled or broke off.");

/** How a backup reaches a room: as one request's body, or in parts that are stored first. One restore runs at a time. */
export class Restores {
  private running = false;
  /** Fails the restore that is waiting for its next piece, if one is. */
  private cutWait: ((error: RoomError) => void) | undefined;
  private readonly platform: Platform;
  private readonly restore: Restore;

  constructor(platform: Platform, restore: Restore) {
    this.platform = platform;
    this.restore = restore;
  }

  /** Throws while a restore is running, which may be reading it. */
  upload(id: string): UploadParts {
    this.demandIdle();
    return new UploadParts(this.platform.sql, id);
  }

  fromBody({ body }: Request): Promise<object> {
    const reader = body?.getReader();
    return this.run(async () => (await reader?.read().catch(() => Promise.reject(brokeOff())))?.value);
  }

  /** An upload that only these rules cannot open is kept, to be tried again after a deploy. */
  async fromUpload(id: string): Promise<object> {
    const upload = this.upload(id);
    if (upload.bytes === 0) throw new RoomError("not_found", `There is no upload ${show(id)}.`);
    const pieces = upload.pieces();
    try {
      // The room that is being replaced goes on ticking between two pieces.
      const pause = () => new Promise<void>((resolve) => this.platform.setTimer(resolve, 0));
      const restored = await this.run(() => pause().then(() => pieces.next().value));
      upload.discard();
      return restored;
    } catch (error) {
      if (error instanceof RoomError && error.code === "bad_backup") upload.discard();
      throw error;
    }
  }

  cut(error: RoomError): void {
    this.cutWait?.(error);
  }

  private async run(read: ReadPiece): Promise<object> {
    this.demandIdle();
    this.running = true;
    try {
      return await this.restore(() => this.readInTime(read));
    } finally {
      this.running = false;
    }
  }

  private demandIdle(): void {
    if (this.running) throw new RoomError("busy", "Another restore of this room is under way.");
  }

  private async readInTime(read: ReadPiece): Promise<Uint8Array | undefined> {
    const cut = Promise.withResolvers<never>();
    const cancel = this.platform.setTimer(() => cut.reject(brokeOff()), LIMITS.transferStallMs);
    this.cutWait = cut.reject;
    try {
      return await Promise.race([read(), cut.promise]);
    } finally {
      cancel();
      this.cutWait = undefined;
    }
  }
}
