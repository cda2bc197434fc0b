import { RoomError } from "../../../base/errors.ts";
import type { HistoryPage } from "../../../protocol/history.ts";
import type { GonePage } from "../../../protocol/inspection.ts";
import type { Platform } from "../../core/platform.ts";
import { type GoneQuery, pageOfGone } from "./gone.ts";
import { pageOfHistory } from "./query.ts";
import { makeReplay, type ReplayNeeds } from "./replay.ts";

/** What operators, tasks and tests read of a room's history, between ticks. */
export class History {
  /** Settles when the last replay that was asked for has. They take turns, since each holds a copy of the room. */
  private lastReplay: Promise<unknown> = Promise.resolve();
  private readonly needs: ReplayNeeds;
  private readonly platform: Pick<Platform, "setTimer" | "now">;

  constructor(needs: ReplayNeeds, platform: Pick<Platform, "setTimer" | "now">) {
    this.needs = needs;
    this.platform = platform;
  }

  page(filter: unknown, cursor: number, limit: number): HistoryPage {
    return pageOfHistory(this.needs.log, filter, cursor, limit, this.platform.now());
  }

  gone(query: GoneQuery): GonePage {
    return pageOfGone(this.needs.log, query, this.platform.now());
  }

  /** Makes a replay in one go, with no chance for the room to tick. */
  replayNow(options: unknown): Uint8Array<ArrayBuffer> {
    const slices = makeReplay(this.needs, options, this.platform.now());
    for (;;) {
      const { done, value } = slices.next();
      if (done) return value;
    }
  }

  /** Makes a replay a slice at a time, while the room goes on. */
  replay(options: unknown): Promise<Uint8Array<ArrayBuffer>> {
    const replay = this.lastReplay.then(() => this.replayInSlices(options));
    this.lastReplay = replay.then(
      () => {},
      () => {},
    );
    return replay;
  }

  private async replayInSlices(options: unknown): Promise<Uint8Array<ArrayBuffer>> {
    const slices = makeReplay(this.needs, options, this.platform.now());
    for (;;) {
      if (this.needs.transaction.isRetired)
        throw new RoomError("restarted", "The room stopped before its replay was made.");
      const { done, value } = slices.next();
      if (done) return value;
      await new Promise<void>((resolve) => this.platform.setTimer(resolve, 1));
    }
  }
}
