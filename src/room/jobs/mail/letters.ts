// Mail between rooms takes effect exactly once (XR1), by a transactional outbox.
//
// 1. Sending takes the goods out of the room and puts a numbered letter in the `Outbox`, in one journal row.
// 2. After the commit the `Courier` posts each room's letters to it, in order and in batches, until they are answered.
// 3. The receiver's `Mailbox` runs each letter whose number is new, and commits its effects together with the sender's
//    `MailReceipt`. The receipt is the answer, so a letter that comes again gets the same one.
// 4. The sender removes the letter, in the same commit as whatever the answer leads to. Only a refusal brings the goods
//    back. A timeout never does, since the letter may have arrived.
//
// This file has what passes between two objects. During a deploy they may run different releases.
import * as v from "valibot";
import type { RoomError } from "../../../base/errors.ts";
import { bytesShape, countShape } from "../../../storage/shapes.ts";
import type { Job } from "../../core/fair-queue.ts";

const letterShape = v.object({
  /** It rises with each letter of one instance of the sender. */
  number: countShape,
  kind: v.string(),
  /** Of the receiver's rules, as the sender's code has them. */
  version: countShape,
  /** MessagePack, which the kind gives a meaning to. */
  body: bytesShape,
});
export type Letter = v.InferOutput<typeof letterShape>;

/** Every letter up to `last` has been answered: with one of the refusals, or else by taking effect. */
export const receiptShape = v.object({
  instance: v.string(),
  last: countShape,
  refusals: v.array(v.tuple([countShape, v.string(), v.string()])),
});
export type MailReceipt = v.InferOutput<typeof receiptShape>;

export const batchShape = v.object({
  from: v.string(),
  instance: v.string(),
  /** The sender's lowest unanswered number. A batch without letters only confirms that. */
  floor: countShape,
  letters: v.array(letterShape),
  /** The sender's receipts for the receiver's own letters. They apply first. */
  answers: v.array(receiptShape),
  /** How deep this call is nested. */
  depth: countShape,
  /** Whether the batch before it got no reply, so that its letter may be what stops the receiver (FL6). */
  suspect: v.boolean(),
});
export type Batch = v.InferOutput<typeof batchShape>;

/** `problem` says why the next letter has to wait. */
export const replyShape = v.object({ receipt: receiptShape, problem: v.optional(v.string()) });
export type MailReply = v.InferOutput<typeof replyShape>;

/** A letter as its sender keeps it. */
export interface SentLetter extends Letter {
  readonly from: string;
  readonly instance: string;
  readonly to: string;
  /** Of the sender's rules, under which a refused letter's goods come back. */
  readonly ownVersion: number;
  readonly sentAtMs: number;
}

/** Thrown for a letter that these rules cannot read. It is neither run nor refused, and waits for a deploy. */
export class Unreadable extends Error {}

/** What one kind of letter does at each end. Both run in a tick, and may throw `Unreadable` before they change anything. */
export interface LetterKind {
  /** Any other exception refuses the letter, and must leave nothing changed. */
  receive(letter: Letter, sender: { from: string; instance: string }): void;
  /** Without `withHooks` it runs none of the game's code, which has stopped the room before (FL6). */
  conclude(letter: SentLetter, refusal: RoomError | undefined, withHooks: boolean): void;
}

export type LetterKinds = ReadonlyMap<string, LetterKind>;

/** A later release may add kinds. Such a letter waits for that release at either end, since it may hold goods. */
export function kindOf(kinds: LetterKinds, letter: Letter): LetterKind {
  const kind = kinds.get(letter.kind);
  if (!kind) throw new Unreadable("The letter is from a later Edgeroom.");
  return kind;
}

/** The jobs about one other room keep their order. */
export function lineOf(room: string): string {
  return `mail ${room}`;
}

export const MAIL_CLAIMANT = Symbol("mail");

/** A job that runs none of the game's code, and only has to keep its place behind the others in its line. */
export function freeJob(name: string, run: () => void): Job {
  return { spender: { claimant: MAIL_CLAIMANT, handler: "mail" }, name: () => name, run, isFree: () => true };
}
