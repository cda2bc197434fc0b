// Where the players who have travelled from here have gone (XR3). It is kept beside the room, so a join is sent onward
// without waking it, and also after it has closed.
import * as v from "valibot";
import { packBriefly } from "../../base/msgpack.ts";
import type { Result, TravelNotice } from "../../protocol/frames.ts";
import type { Hello } from "../../protocol/messages.ts";
import { PostTable } from "../../storage/post-table.ts";
import { countShape } from "../../storage/shapes.ts";
import type { Sql } from "../../storage/sql.ts";
import { RECEIPT_MS } from "../jobs/mail/receipts.ts";
import type { Seat } from "./seat.ts";
import { resultShape } from "./seat-patches.ts";
import { replaced } from "./sockets.ts";

/** With more than this, the results would not fit a row. */
const RESULT_BYTES = 1024 * 1024;

const forwardShape = v.object({
  /** This room's own name once the player is back, for a client that has missed the whole journey. */
  to: v.string(),
  /** Names the transfer, so that late news of an earlier one clears nothing. */
  ticket: v.string(),
  /** Whether the seat had a client of its own, so that one which is still following it here has been replaced. */
  takenOver: v.boolean(),
  /** The client that was left behind, and the results that it had not acknowledged. */
  instance: v.string(),
  client: countShape,
  results: v.array(resultShape),
});
type Forward = v.InferOutput<typeof forwardShape>;

/** Writes wait for the table's `flush`. A forward expires only in an object that has no room. */
export class Forwards {
  readonly table: PostTable<Forward>;
  private readonly roomName: string;

  constructor(sql: Sql, roomName: string) {
    this.table = new PostTable(sql, "forwards", forwardShape);
    this.roomName = roomName;
  }

  /** What a hello has to be told in place of being seated, if anything. */
  noticeFor(playerId: string, { resume, forwarded }: Pick<Hello, "resume" | "forwarded">): TravelNotice | undefined {
    const forward = this.table.get(playerId);
    if (!forward) return undefined;
    if (!resume && forward.to === this.roomName) return undefined;
    if (forwarded === "follow" && forward.takenOver) throw replaced();
    if (!resume) return noticeOf(forward, []);
    const wasHere = resume.instance === forward.instance && resume.client === forward.client;
    return wasHere ? noticeOf(forward, forward.results) : undefined;
  }

  /** Returns what the seat's client has to be told. */
  add(seat: Seat, instance: string, { to, ticket }: Pick<Forward, "to" | "ticket">, nowMs: number): TravelNotice {
    const own = { instance, client: seat.client, results: storable(seat.results) };
    // A seat that no client has come to leaves the same one behind as last time.
    const left = (seat.profile.arrival === "awaited" && this.table.get(seat.id)) || own;
    this.table.set(seat.id, { ...left, to, ticket, takenOver: seat.profile.arrival === undefined }, nowMs + RECEIPT_MS);
    return noticeOf({ to, ticket }, [...seat.results]);
  }

  markReturned(playerId: string, nowMs: number): void {
    const forward = this.table.get(playerId);
    if (forward) this.table.set(playerId, { ...forward, to: this.roomName, ticket: "" }, nowMs + RECEIPT_MS);
  }

  /** With a ticket, only the forward of that transfer. Returns whether there was one. */
  clear(playerId: string, ticket?: string): boolean {
    const forward = this.table.get(playerId);
    const clears = forward !== undefined && forward.ticket === (ticket ?? forward.ticket);
    if (clears) this.table.set(playerId, undefined);
    return clears;
  }
}

function noticeOf({ to, ticket }: Pick<Forward, "to" | "ticket">, results: Result[]): TravelNotice {
  return { kind: "travel", room: to, ticket, results };
}

function storable(results: readonly Result[]): Result[] {
  if (packBriefly(results).length <= RESULT_BYTES) return [...results];
  const lost = "The command ran, and its result was too large to keep through a transfer.";
  return results.map((result) => (result[1] === null ? [result[0], "outcome_unknown", lost] : result));
}
