import { RoomError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { WORK, type WorkMeter } from "../../../base/work.ts";
import type { Config } from "../../core/config.ts";
import type { Committed } from "../../core/durable.ts";
import type { FairQueue } from "../../core/fair-queue.ts";
import type { InboxSlot } from "../../core/inbox.ts";
import type { RoomLog } from "../../core/log.ts";
import type { Transaction } from "../../core/transaction.ts";
import type { Handlers } from "../handlers.ts";
import type { Courier } from "./courier.ts";
import {
  type Batch,
  freeJob,
  kindOf,
  type Letter,
  type LetterKinds,
  lineOf,
  MAIL_CLAIMANT,
  type MailReply,
  Unreadable,
} from "./letters.ts";
import { bytesOfLetter } from "./outbox.ts";
import type { Receipts } from "./receipts.ts";

/** A batch whose sender waits for the reply. */
export interface Delivery {
  readonly kind: "delivery";
  readonly batch: Batch;
  readonly bytes: number;
  /** Set once one of its letters has to wait, and those behind it with it. */
  problem?: string;
  resolve(reply: MailReply): void;
  reject(error: RoomError): void;
}

/** Undefined unless a letter has to wait for this object to get the sender's code (XR1). */
export function awaitedUpgrade({ version }: Letter, config: Config): string | undefined {
  return version > config.version
    ? `The letter is for version ${version} of the rules, not ${config.version}.`
    : undefined;
}

interface Needs {
  config: Config;
  log: RoomLog;
  work: WorkMeter;
  transaction: Transaction;
  jobs: FairQueue;
  handlers: Handlers;
  inbox: InboxSlot<Delivery>;
  receipts: Receipts;
  courier: Pick<Courier, "submitAnswers">;
  kinds: LetterKinds;
}

/** Runs the letters that come, each as a job of a tick, and replies after the commit. */
export class Mailbox {
  private readonly unanswered = new Set<Delivery>();
  private readonly finished: Delivery[] = [];
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  deliver(batch: Batch): Promise<MailReply> {
    const { unanswered } = this;
    const bytes = batch.letters.reduce((sum, { body }) => sum + bytesOfLetter(body), 0);
    const waitingBytes = unanswered.values().reduce((sum, delivery) => sum + delivery.bytes, 0);
    if (unanswered.size >= LIMITS.waitingBatches || waitingBytes >= LIMITS.waitingBatchBytes) {
      throw new RoomError("overloaded", "Too many letters are waiting in that room.");
    }
    const { promise, resolve, reject } = Promise.withResolvers<MailReply>();
    const delivery: Delivery = { kind: "delivery", batch, bytes, resolve, reject };
    unanswered.add(delivery);
    this.needs.inbox.post(delivery);
    return promise;
  }

  submit(delivery: Delivery): void {
    const { jobs, receipts, courier } = this.needs;
    const { batch } = delivery;
    const line = lineOf(batch.from);
    for (const receipt of batch.answers) courier.submitAnswers(batch.from, receipt);
    for (const letter of batch.letters) {
      const isPast = () => delivery.problem !== undefined || letter.number <= receipts.of(batch).last;
      jobs.submit(line, {
        spender: { claimant: MAIL_CLAIMANT, handler: `a letter from ${batch.from}` },
        name: () => `letter ${batch.instance}.${letter.number}`,
        run: (refusal) => isPast() || this.take(delivery, letter, refusal),
        isFree: isPast,
      });
    }
    const finish = () => this.finished.push(delivery);
    jobs.submit(line, freeJob("batch", finish));
  }

  private take(delivery: Delivery, letter: Letter, given: RoomError | undefined): void {
    const { log, work, transaction, handlers, receipts } = this.needs;
    const { batch } = delivery;
    let refusal = given ?? this.verdictOn(batch);
    work.units += WORK.letter + letter.body.length * WORK.letterByte;
    try {
      if (!refusal) this.kindOf(letter).receive(letter, batch);
    } catch (error) {
      if (error instanceof Unreadable) {
        log.report("mail", error, { from: batch.from });
        delivery.problem = error.message;
        receipts.forgetTries(batch);
        transaction.record();
        return;
      }
      refusal = handlers.refusal("mail", error);
    }
    receipts.answer(batch, letter.number, refusal);
    transaction.record();
  }

  /**
   * Refuses a letter that keeps killing the room. `CrashGuard` cannot catch it: players' progress resets that count
   * before a sender that backs off tries again.
   */
  private verdictOn(batch: Batch): RoomError | undefined {
    if (!this.needs.receipts.hasStoppedRoom(batch)) return undefined;
    const message = "The room died three times before it could answer this letter, so it was refused.";
    this.needs.log.write("error", "job_refused", { from: batch.from, code: "internal", message });
    return new RoomError("internal", message);
  }

  private kindOf(letter: Letter) {
    const { config, kinds } = this.needs;
    const problem = awaitedUpgrade(letter, config);
    if (problem) throw new Unreadable(problem);
    return kindOf(kinds, letter);
  }

  /** The batches that have been gone through since the last call. */
  takeFinished(): Delivery[] {
    return this.finished.splice(0);
  }

  reply({ deliveries }: Committed<{ deliveries: readonly Delivery[] }>): void {
    for (const delivery of deliveries) {
      const receipt = this.needs.receipts.of(delivery.batch);
      this.unanswered.delete(delivery);
      delivery.resolve({ receipt, problem: delivery.problem });
    }
  }

  abandon(error: RoomError): void {
    for (const { reject } of this.unanswered) reject(error);
    this.unanswered.clear();
  }
}
