import * as v from "valibot";
import { Fault, messageOf } from "../../../base/errors.ts";
import { pack } from "../../../base/msgpack.ts";
import { canonicalRoomName } from "../../../base/room-name.ts";
import { WORK, type WorkMeter } from "../../../base/work.ts";
import { bytesShape, countShape, finiteShape } from "../../../storage/shapes.ts";
import type { Clock } from "../../core/clock.ts";
import type { Config } from "../../core/config.ts";
import type { DurablePart, StoredForm } from "../../core/durable.ts";
import type { RoomLog } from "../../core/log.ts";
import type { Platform } from "../../core/platform.ts";
import type { Serials } from "../../core/serials.ts";
import type { StateBudget } from "../../core/state-budget.ts";
import type { Transaction } from "../../core/transaction.ts";
import { DueQueue } from "../due-queue.ts";
import type { SentLetter } from "./letters.ts";

/** What a letter counts as beside its body, so that the limit bounds their number too. */
const ENVELOPE_BYTES = 200;

/** As the queue holds a letter. Nothing falls due there: the courier has its own times. */
interface Queued {
  readonly dueAtMs: number;
  readonly args: Uint8Array;
  readonly envelope: Omit<SentLetter, "number" | "body" | "sentAtMs">;
}

const storedShape = v.object({
  from: v.string(),
  instance: v.string(),
  to: v.string(),
  kind: v.string(),
  version: countShape,
  ownVersion: countShape,
  sentAtMs: finiteShape,
  body: bytesShape,
});
const LETTER: StoredForm<Queued, v.InferOutput<typeof storedShape>> = {
  shape: storedShape,
  store: ({ dueAtMs, args, envelope }) => ({ ...envelope, sentAtMs: dueAtMs, body: args }),
  load: ({ sentAtMs, body, ...envelope }) => ({ dueAtMs: sentAtMs, args: body.slice(), envelope }),
};

export function bytesOfLetter(body: Uint8Array): number {
  return ENVELOPE_BYTES + body.length;
}

/** The room that a game has named. Throws at the game's code for a name that no room can have. */
export function addressOf(to: string): string {
  try {
    return canonicalRoomName(to);
  } catch (cause) {
    throw new Fault("invalid_room_name", messageOf(cause));
  }
}

interface Needs {
  config: Config;
  platform: Pick<Platform, "name" | "rulesOf">;
  instance: string;
  clock: Clock;
  log: RoomLog;
  work: WorkMeter;
  transaction: Transaction;
  state: StateBudget;
  serials: Serials;
}

/** The letters that have no answer yet. */
export class Outbox {
  readonly part: DurablePart<unknown>;
  private readonly queue;
  private total = 0;
  /** The numbers that have been added since `takeAdded`. Some may have been rolled back. */
  private added: number[] = [];
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.part = this.queue = new DueQueue("letters", LETTER, needs);
  }

  get size(): number {
    return this.queue.items.size;
  }

  get bytes(): number {
    return this.total;
  }

  /** Infinity when it is empty. */
  get oldestSentAtMs(): number {
    return this.queue.nextDueMs;
  }

  /** At boot, counts the stored letters, and has `takeAdded` give them all. */
  start(): void {
    this.added = [...this.queue.items.keys()];
    this.total = this.queue.items.values().reduce((sum, { args }) => sum + bytesOfLetter(args), 0);
  }

  get(number: number): SentLetter | undefined {
    const queued = this.queue.items.get(number);
    return queued && { ...queued.envelope, number, body: queued.args, sentAtMs: queued.dueAtMs };
  }

  /** Throws `too_large`, and then has changed nothing. */
  add(to: string, kind: string, contents: unknown): void {
    const { config, platform, instance, clock, log, work, transaction, serials } = this.needs;
    const { letterBytes, outboxBytes } = config.limits;
    transaction.checkWritable();
    const body = pack(contents);
    const bytes = bytesOfLetter(body);
    work.units += WORK.letter + bytes * WORK.letterByte;
    if (bytes > letterBytes) throw new Fault("too_large", `A letter may take ${letterBytes} bytes. Send less at once.`);
    if (this.total + bytes > outboxBytes) {
      log.limitMet("outboxBytes");
      throw new Fault("too_large", `The letters that wait for an answer may take ${outboxBytes} bytes.`);
    }
    transaction.handler?.budget.spendBytes(bytes);
    const version = platform.rulesOf?.(to)?.version ?? config.version;
    const envelope = { from: platform.name, instance, to, kind, version, ownVersion: config.version };
    const number = serials.next();
    this.queue.set(number, { dueAtMs: clock.nowMs, args: body, envelope });
    this.added.push(number);
    this.total += bytes;
    transaction.onRollback(() => {
      this.total -= bytes;
    });
  }

  /** It must not be called inside a handler, since a rollback would not restore the total. */
  remove({ number, body }: SentLetter): void {
    this.queue.set(number, undefined);
    this.total -= bytesOfLetter(body);
  }

  /** The letters that have been added since the last call, in order. */
  takeAdded(): SentLetter[] {
    return this.added.splice(0).flatMap((number) => this.get(number) ?? []);
  }
}
