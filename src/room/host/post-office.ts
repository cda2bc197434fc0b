// An object's dealings with other rooms, in whatever state its own room is. A batch that has nothing new, and a join that
// has to go onward, are answered from here without loading the room. So is a letter that finds no room.
import * as v from "valibot";
import { RoomError } from "../../base/errors.ts";
import type { TravelNotice } from "../../protocol/frames.ts";
import { dropAllButPostTables } from "../../storage/post-table.ts";
import { readPacked, valuesShape } from "../../storage/shapes.ts";
import { holdsUpload } from "../../storage/upload-parts.ts";
import { CallDepth } from "../core/call-depth.ts";
import type { Config } from "../core/config.ts";
import type { Listing, Platform } from "../core/platform.ts";
import { noSuchRoom } from "../core/refusals.ts";
import { fitChosen } from "../jobs/mail/chosen.ts";
import { type Batch, batchShape, type Letter, type MailReply, Unreadable } from "../jobs/mail/letters.ts";
import { awaitedUpgrade, type Mailbox } from "../jobs/mail/mailbox.ts";
import { Receipts } from "../jobs/mail/receipts.ts";
import { Forwards } from "../players/forwards.ts";
import { SEAT_ENDED, SeatEndings } from "../players/trail.ts";
import { inquiryShape, searchSeat, type Whereabouts } from "./seat-search.ts";

/** Expired rows that go with each confirmation, which adds one, and with each alarm. */
const PRUNED_BY_THE_WAY = 8;
const PRUNED_BY_ALARM = 10_000;

const callShape = v.union([batchShape, inquiryShape]);
const settingsShape = v.object({ settings: v.nullish(valuesShape) });

/** The object's room, as mail needs it. */
interface Addressee {
  /** Undefined for a name that the Worker has no rules for. */
  readonly config: Config | undefined;
  exists(): boolean;
  listing(): Listing | undefined;
  create(settings: unknown): void;
  open(): { mailbox: Mailbox; instance: string; epoch: number };
}

/** The owner of the receipts and forwards, which outlive the room. */
export class PostOffice {
  readonly depth = new CallDepth();
  readonly receipts: Receipts;
  readonly forwards: Forwards;
  readonly seatEndings: SeatEndings;
  private readonly platform: Platform;

  constructor(platform: Platform) {
    this.platform = platform;
    this.receipts = new Receipts(platform.sql);
    this.forwards = new Forwards(platform.sql, platform.name);
    this.seatEndings = new SeatEndings(this.forwards);
  }

  /** Takes a call from another room. Throws, and so gives no answer, if the room cannot open or a receipt cannot be stored. */
  async receive(given: unknown, room: Addressee): Promise<MailReply | Whereabouts> {
    const call = v.parse(callShape, given);
    this.depth.hear(call.depth);
    return "about" in call ? this.locate(call.about, room) : this.deliver(call, room);
  }

  private async deliver(batch: Batch, room: Addressee): Promise<MailReply> {
    const { receipts, platform } = this;
    const unanswered = () => {
      const { last } = receipts.of(batch);
      return batch.letters.filter(({ number }) => number > last);
    };
    if (batch.letters.length === 0) {
      receipts.confirm(batch, platform.now());
      receipts.table.prune(platform.now(), PRUNED_BY_THE_WAY);
    }
    const fresh = unanswered();
    const hasRoom = fresh.length > 0 && room.config !== undefined && room.exists();
    const problem = hasRoom ? undefined : this.answerWithoutRoom(batch, fresh, room);
    this.commit();
    if (problem === undefined && unanswered().length > 0 && room.config && room.exists()) {
      const { mailbox, instance, epoch } = room.open();
      // A room that the letter has made is erased after each death, so its epochs repeat.
      if (batch.suspect) receipts.noteTry(batch, `${instance}.${epoch}`);
      this.commit();
      return mailbox.deliver(batch);
    }
    if (batch.letters.length === 0 && !room.exists()) this.sweep();
    return { receipt: receipts.of(batch), problem };
  }

  /** Answers letters until one makes the room or has to wait, and gives the reason for that wait. */
  private answerWithoutRoom(batch: Batch, letters: readonly Letter[], room: Addressee): string | undefined {
    const { config } = room;
    for (const letter of letters) {
      const problem = config && awaitedUpgrade(letter, config);
      if (problem) return problem;
      if (letter.kind === SEAT_ENDED) {
        this.seatEndings.receive(letter);
        this.receipts.answer(batch, letter.number, undefined);
      } else if (config?.autoCreate) {
        this.commit();
        return this.create(batch, letter, room, config);
      } else {
        this.receipts.answer(batch, letter.number, noSuchRoom());
      }
    }
    return undefined;
  }

  /** Gives the reason if the letter has to wait. */
  private create(batch: Batch, letter: Letter, room: Addressee, { game, version }: Config): string | undefined {
    try {
      const { settings } = readPacked(settingsShape, letter.body, "letter");
      room.create(fitChosen(game.settings, settings ?? {}, "settings", letter.version < version));
    } catch (error) {
      if (error instanceof Unreadable) return error.message;
      if (!(error instanceof RoomError) || error.code === "fenced") throw error;
      this.receipts.answer(batch, letter.number, error);
    }
    return undefined;
  }

  private locate(playerId: string, room: Addressee): Whereabouts {
    const onward = this.forwards.noticeFor(playerId, {})?.room;
    if (onward !== undefined) return { onward };
    if (!room.config || !room.exists()) return "gone";
    const listing = room.listing();
    if (listing && !listing.playerIds.includes(playerId)) return "gone";
    return listing && !listing.closed ? "seated" : "unsure";
  }

  /** Asks whether a forward leads to a seat. The function that it gives clears one that does not, and throws if unsure. */
  async checkForward(playerId: string, { room, ticket }: TravelNotice): Promise<() => void> {
    const verdict = await searchSeat(this.platform, this.depth, playerId, room);
    return () => {
      if (verdict === "unsure") throw new RoomError("timed_out", "It is not known yet where the player's seat is.");
      if (verdict === "gone" && this.forwards.clear(playerId, ticket)) this.commit();
    };
  }

  /** Writes the receipts and forwards that have changed. It has to be called inside a transaction. */
  flush(): void {
    this.receipts.table.flush();
    this.forwards.table.flush();
  }

  private commit(): void {
    this.platform.sql.transaction(() => this.flush());
  }

  private get isEmpty(): boolean {
    return this.receipts.table.isEmpty && this.forwards.table.isEmpty;
  }

  /** Deletes all that is stored, except what other rooms still rely on. */
  freeStorage(): void {
    const { platform } = this;
    if (this.isEmpty) {
      platform.freeStorage();
    } else {
      platform.sql.transaction(() => dropAllButPostTables(platform.sql));
      this.awaitExpiry();
    }
    platform.onErased?.();
  }

  /** In an object with no room: drops what has expired, and with the last of it the storage. */
  sweep(): void {
    const { platform } = this;
    if (this.isEmpty) return;
    for (const { table } of [this.receipts, this.forwards]) table.prune(platform.now(), PRUNED_BY_ALARM);
    if (this.isEmpty && !holdsUpload(platform.sql)) platform.freeStorage();
    else this.awaitExpiry();
  }

  awaitExpiry(): void {
    const atMs = Math.min(this.receipts.table.nextExpiryMs, this.forwards.table.nextExpiryMs);
    this.platform.setAlarm(atMs < Infinity ? atMs : undefined);
  }
}
