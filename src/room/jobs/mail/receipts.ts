import * as v from "valibot";
import type { RoomError } from "../../../base/errors.ts";
import { PostTable } from "../../../storage/post-table.ts";
import type { Sql } from "../../../storage/sql.ts";
import { briefly } from "../../core/refusals.ts";
import { type Batch, type MailReceipt, receiptShape } from "./letters.ts";

/** Longer than any copy of a batch could still be on its way. */
export const RECEIPT_MS = 24 * 3600 * 1000;
/** The receipts that one batch carries back. A sender has several only if its name has had several instances. */
const CARRIED_RECEIPTS = 8;
const MOST_TRIES = 3;

/** `tries` has the boots in which the letter after `last` was suspect, was lined up, and did not come to an end. */
const storedShape = v.object({ ...receiptShape.entries, tries: v.array(v.string()) });
type Stored = v.InferOutput<typeof storedShape>;
type Sender = Pick<Batch, "from" | "instance" | "floor">;

/** The answers that this object has given, for each instance of each sender. Writes wait for the table's `flush`. */
export class Receipts {
  readonly table: PostTable<Stored>;

  constructor(sql: Sql) {
    this.table = new PostTable(sql, "receipts", storedShape);
  }

  of(sender: Sender): MailReceipt {
    const { tries: _, ...receipt } = this.stored(sender);
    return receipt;
  }

  /** The receipts for a room that it has not confirmed. */
  owedTo(room: string): MailReceipt[] {
    return this.table.lasting(`${room}\n`, `${room}\v`, CARRIED_RECEIPTS);
  }

  /** Records the answer to a letter, and forgets the refusals that the sender is known to have had. */
  answer(sender: Sender, number: number, refusal: RoomError | undefined): void {
    const refusals = this.stored(sender).refusals.filter(([refused]) => refused >= sender.floor);
    if (refusal) refusals.push([number, ...briefly(refusal)]);
    this.table.set(keyOf(sender), { instance: sender.instance, last: number, refusals, tries: [] });
  }

  /** The sender has every answer below its floor. If that is all of them, the receipt goes a day later. */
  confirm(sender: Sender, nowMs: number): void {
    const stored = this.table.get(keyOf(sender));
    if (stored && sender.floor > stored.last) {
      this.table.set(keyOf(sender), { ...stored, refusals: [] }, nowMs + RECEIPT_MS);
    }
  }

  noteTry(sender: Sender, boot: string): void {
    const stored = this.stored(sender);
    if (!stored.tries.includes(boot)) this.table.set(keyOf(sender), { ...stored, tries: [...stored.tries, boot] });
  }

  /** The letter did not stop the room, though it has no answer. */
  forgetTries(sender: Sender): void {
    const stored = this.stored(sender);
    if (stored.tries.length > 0) this.table.set(keyOf(sender), { ...stored, tries: [] });
  }

  hasStoppedRoom(sender: Sender): boolean {
    return this.stored(sender).tries.length > MOST_TRIES;
  }

  private stored(sender: Sender): Stored {
    return this.table.get(keyOf(sender)) ?? { instance: sender.instance, last: 0, refusals: [], tries: [] };
  }
}

/** The newline cannot be mistaken, since no room's name has a control character. */
function keyOf({ from, instance }: Sender): string {
  return `${from}\n${instance}`;
}
