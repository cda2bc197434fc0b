import type { RoomCallbacks } from "../api/callbacks.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { Handlers } from "../jobs/handlers.ts";
import type { Tasks } from "../jobs/tasks.ts";
import type { Connections } from "../players/connections.ts";
import type { Seating } from "../players/seating.ts";
import type { Seats } from "../players/seats.ts";

interface Needs {
  metadata: RoomMetadata;
  handlers: Handlers;
  tasks: Tasks;
  seats: Seats;
  connections: Connections;
  seating: Seating;
  game: RoomCallbacks;
}

/**
 * Winds a closing room down (HB4). In one tick it says goodbye, with everything still in place for the last frames. In
 * the next it ends its seats, and then it waits for its tasks.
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
    return this.isWoundDown && this.needs.tasks.unfinished === 0;
  }

  /** Whether it needs no tick until one of its tasks does. */
  get waitsForTasks(): boolean {
    return this.isWoundDown && this.needs.tasks.unfinished > 0;
  }

  private get isWoundDown(): boolean {
    return this.needs.metadata.closing?.announced === true && this.needs.seats.size === 0;
  }

  /** Takes the next step, if the room is closing. */
  advance(): void {
    const { metadata, handlers, seats, connections, seating, game } = this.needs;
    if (metadata.closing?.announced) {
      for (const seat of seats.all()) seating.end(seat, metadata.closedError());
    } else if (metadata.closing) {
      metadata.markCloseAnnounced();
      handlers.runUnattended("onClose", game.onClose);
      for (const connection of connections.all()) connection.closeAfterFrame(metadata.closedError());
    }
  }
}
