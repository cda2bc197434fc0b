import type { FairQueue } from "../core/fair-queue.ts";
import type { Inbox } from "../core/inbox.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { Courier } from "../jobs/mail/courier.ts";
import type { Tasks } from "../jobs/tasks.ts";
import type { Timers } from "../jobs/timers.ts";
import type { HistoryLog } from "../persistence/history/log.ts";
import type { Commands } from "../players/commands.ts";
import type { Connections } from "../players/connections.ts";
import type { Holds } from "../players/holds.ts";
import type { Seating } from "../players/seating.ts";
import type { Replicator } from "../replication/replicator.ts";
import type { TableIndexes } from "../world/tables/indexes.ts";
import type { Closing } from "./closing.ts";

interface Needs {
  inbox: Pick<Inbox<unknown>, "size">;
  jobs: FairQueue;
  metadata: RoomMetadata;
  timers: Timers;
  tasks: Tasks;
  courier: Courier;
  holds: Holds;
  connections: Connections;
  commands: Pick<Commands, "anyEarly">;
  seating: Seating;
  closing: Closing;
  historyLog: Pick<HistoryLog, "nextDueMs">;
  replicator: Replicator;
  indexes: Pick<TableIndexes, "areBuilding">;
}

/** What work a room has ahead of it, which is all that the pacer knows of its contents. A new kind of deadline joins here. */
export class Workload {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  get connected(): number {
    return this.needs.connections.size;
  }

  get isProvisional(): boolean {
    return this.needs.metadata.isProvisional;
  }

  /** Whether anything has arrived for the next tick, or is left over from the last. */
  get hasJobs(): boolean {
    const { inbox, jobs, commands, indexes } = this.needs;
    return inbox.size > 0 || !jobs.isEmpty || commands.anyEarly || indexes.areBuilding;
  }

  /** Whether any of those would be lost with the room's memory. A timer stays stored until it has run. */
  get hasUnstoredJobs(): boolean {
    const { inbox, jobs, commands, timers } = this.needs;
    return inbox.size > 0 || commands.anyEarly || jobs.size > timers.linedUp;
  }

  /** Whether the next tick's input would differ from the last one's. */
  get hasInput(): boolean {
    return this.needs.connections.all().some(({ input }) => input.unsettled);
  }

  /** When the room next has work of its own, even if it has been parked. */
  get nextDueMs(): number {
    const { metadata, timers, tasks, courier, holds, seating, closing, historyLog } = this.needs;
    if (metadata.isProvisional && !closing.isUnderway) return Math.min(timers.nextDueMs, holds.lastEndMs);
    const outsideMs = Math.min(tasks.nextDueMs, courier.nextDueMs);
    if (closing.isUnderway) return closing.waitsForOthers ? outsideMs : 0;
    return Math.min(outsideMs, timers.nextDueMs, seating.nextDueMs, historyLog.nextDueMs);
  }

  /** The deadlines that are not stored: for a client to acknowledge a frame, and for confirming mail. */
  get awakeDueMs(): number {
    return Math.min(this.needs.replicator.stallDeadlineMs, this.needs.courier.nextConfirmationMs);
  }

  /** Whether it expects something that parking would lose: an acknowledgement, a task's outcome or a letter's answer. */
  get expectsReply(): boolean {
    const { tasks, courier } = this.needs;
    return this.awakeDueMs < Infinity || tasks.anyRunning || courier.expectsReply;
  }

  /** Whether all that is left to do is to erase the room: it has closed, or nobody has come or is coming (MM2). */
  get isFinished(): boolean {
    const { metadata, holds, closing } = this.needs;
    if (!metadata.isProvisional) return closing.isFinished;
    return !this.hasUnstoredJobs && (closing.isUnderway || holds.live.length === 0);
  }
}
