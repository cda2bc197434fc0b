import type { Values } from "../../base/data.ts";
import type { Cause, SeatChange } from "../../protocol/history.ts";
import type { Block } from "../../voxel/block.ts";

/** What a room that keeps history is told of each durable change, before it is made. `E` is an entity. */
export interface Witness<E> {
  /** What has changed so far is the last cause's doing, and what follows is this one's. Gives the last. */
  switchTo(cause: Cause | undefined): Cause | undefined;
  beforeWrite(entity: E, marks: number): void;
  beforeEdit(chunkKey: number, current: () => Block): void;
  noteRow(table: string, key: string, before: Values | undefined, after: Values | undefined): void;
  noteSeat(change: SeatChange): void;
  noteMail(entity: E, way: { from: string } | { to: string }): void;
}
