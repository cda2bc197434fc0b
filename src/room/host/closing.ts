import type { RoomCallbacks } from "../api/callbacks.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { Handlers } from "../jobs/handlers.ts";
import type { Outbox } from "../jobs/mail/outbox.ts";
import type { Tasks } from "../jobs/tasks.ts";
import type { Connections } from "../players/connections.ts";
import type { Seating } from "../players/seating.ts";
import type { Seats } from "../players/seats.ts";

interface Needs {
  metadata: RoomMetadata;
  handlers: Handlers;
  tasks: Tasks;
  outbox: Outbox;
  seats: Seats;
  connections: Connections;
  seating: Seating;
  game: RoomCallbacks;
}

/**
 * Winds a closing room down (HB4). In one tick it says goodbye, with everything still in place for the last frames. In
 * the next it ends its seats, and then it waits for its tasks and its letters. A travelling seat waits with its letter.
 */
export class Closing {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  get isUnderway(): boolean {
    return this.needs.metadata.closing !== undefined;
  }

  /** Whether all that is left to do is to erase the room. */
  get isFinished(): boolean {
    return this.isWoundDown && this.unfinished === 0;
  }

  /** Whether it needs no tick until one of its tasks or letters does. */
  get waitsForOthers(): boolean {
    return this.isWoundDown && this.unfinished > 0;
  }

  private get unfinished(): number {
    return this.needs.tasks.unfinished + this.needs.outbox.size;
  }

  private get isWoundDown(): boolean {
    const { metadata, seats } = this.needs;
    return metadata.closing?.announced === true && seats.all().every(({ profile }) => profile.departure);
  }

  /** Takes the next step, if the room is closing. */
  advance(): void {
    const { metadata, handlers, seats, connections, seating, game } = this.needs;
    if (metadata.closing?.announced) {
      for (const seat of seats.all()) if (!seat.profile.departure) seating.end(seat, metadata.closedError());
    } else if (metadata.closing) {
      metadata.markCloseAnnounced();
      handlers.runUnattended("onClose", game.onClose);
      for (const connection of connections.all()) {
        if (!connection.seat.profile.departure) connection.closeAfterFrame(metadata.closedError());
      }
    }
  }
}
