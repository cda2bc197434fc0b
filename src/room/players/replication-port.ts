import type { Handle } from "../world/handle.ts";
import type { Connection } from "./connection.ts";
import type { Seat } from "./seat.ts";

/** All that this folder asks of replication, which lies above it. */
export interface ReplicationPort {
  /** Whether a player may see an entity at this moment. One destroyed in this tick is judged as it last was. */
  discloses(seat: Seat, handle: Handle): boolean;
  viewerOf(connection: Connection): {
    /** Whether the avatar went unchanged through the last tick. */
    readonly avatarIsStill: boolean;
    /** Whether the client has stopped acknowledging. */
    hasLapsed(nowMs: number): boolean;
    /** Takes a client's word for the chunks that it holds. */
    assumeChunks(held: Map<number, number>): void;
    /** Has these go out with the next frame, whatever the budget. */
    promise(entityIds: Iterable<number>, chunkKeys: Iterable<number>): void;
    resync(): void;
  };
}
