import * as v from "valibot";
import { RoomError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Result } from "../../protocol/frames.ts";
import type { Ref } from "../../schema/spec.ts";
import { isRef, refTo } from "../../schema/values.ts";
import { countShape } from "../../storage/shapes.ts";
import type { Point } from "../../voxel/types.ts";
import type { Config } from "../core/config.ts";
import { type DurablePart, DurableValue, drain, type StoredForm } from "../core/durable.ts";
import { briefly } from "../core/refusals.ts";
import type { Serials } from "../core/serials.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Entities } from "../world/entities.ts";
import { EventLog, eventHeapBytes, type RoomEvent } from "./event-log.ts";
import { type Departure, resultsAfter, type Seat, type SeatProfile, SeatState } from "./seat.ts";
import { SeatPatches, type SeatsPatch, seatsPatchShape } from "./seat-patches.ts";

type Kick = { readonly client: number; readonly reason: string };

const KICKS: StoredForm<readonly Kick[], [number, string][]> = {
  shape: v.array(v.strictTuple([countShape, v.string()])),
  store: (kicks) => kicks.map(({ client, reason }) => [client, reason]),
  load: (stored) => stored.map(([client, reason]) => ({ client, reason })),
};

interface Needs {
  config: Config;
  transaction: Transaction;
  state: StateBudget;
  serials: Serials;
  entities: Entities;
}

/**
 * The owner of the seats. Each mutator records its own change. Most go through `change`, which makes the tick durable
 * and is undone with its handler, or `note`, for what is not worth a row of its own and is stored with the next one.
 */
export class Seats implements DurablePart<SeatsPatch> {
  readonly shape = seatsPatchShape;
  readonly collections;
  /** The latest kicks, for clients that were not there to be told. */
  readonly kicksPart: DurablePart<unknown>;
  private readonly kicks;
  private readonly byId = new Map<string, SeatState>();
  private comingsAndGoings = 0;
  private readonly changed = new Set<Seat>();
  private readonly ended: Seat[] = [];
  private readonly eventLog: EventLog;
  private readonly patches: SeatPatches;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.kicksPart = this.kicks = new DurableValue(needs.transaction, KICKS, []);
    const eventLog = new EventLog(needs.state);
    const { joinArgs } = needs.config.game;
    this.eventLog = eventLog;
    this.patches = new SeatPatches({ seats: this.byId, joinArgs, slots: needs.entities.slots, eventLog });
    this.collections = { events: eventLog, seats: this.patches };
  }

  get size(): number {
    return this.byId.size;
  }

  checkVacancy(): void {
    const { maxPlayers } = this.needs.config;
    if (this.size >= maxPlayers) throw new RoomError("room_full", `All ${maxPlayers} seats are taken.`);
  }

  get(playerId: string): Seat | undefined {
    return this.byId.get(playerId);
  }

  /** In order of joining. */
  all(): IteratorObject<Seat> {
    return this.byId.values();
  }

  /** False once the seat has ended, even if its player has taken another. */
  isCurrent(seat: Seat): boolean {
    return this.byId.get(seat.id) === seat;
  }

  get anyEnding(): boolean {
    for (const { ending } of this.byId.values()) if (ending) return true;
    return false;
  }

  kickReason(client: number): string | undefined {
    return this.kicks.value.find((kick) => kick.client === client)?.reason;
  }

  /** Goes up whenever who is seated may have changed. */
  get version(): number {
    return this.comingsAndGoings;
  }

  add(playerId: string, who: Omit<SeatProfile, "firstClient">): Seat {
    const { transaction, serials, entities } = this.needs;
    const seat = new SeatState(playerId, { ...who, firstClient: serials.next() }, entities.slots, this.eventLog);
    transaction.record(() => {
      this.byId.delete(playerId);
      this.changed.delete(seat);
    });
    transaction.witness?.noteSeat({ op: "join", playerId, name: who.name });
    this.byId.set(playerId, seat);
    this.comingsAndGoings++;
    this.changed.add(seat);
    return seat;
  }

  setProfile(seat: Seat, profile: SeatProfile): void {
    this.change(seat, { profile });
  }

  /** Gives the seat to a new client, which numbers its commands and presses afresh. */
  handOver(seat: Seat): void {
    this.change(seat, { client: this.needs.serials.next(), sequence: 0, pressed: 0, results: [] });
  }

  markConnected(seat: Seat): void {
    this.change(seat, { connectionEpoch: this.needs.serials.next(), expiresAtMs: undefined });
  }

  markDisconnected(seat: Seat, expiresAtMs: number): void {
    this.change(seat, { expiresAtMs });
  }

  /** The first reason stands. It is stored only as the end of the seat, which has to come in the same tick. */
  markEnding(seat: Seat, reason: RoomError): void {
    if (!seat.ending) this.change(seat, { ending: reason });
  }

  /** The end of a travelling seat waits for the destination's answer, which may bring its goods back (XR3). */
  postponeEnding(seat: Seat, departure: Departure, reason: RoomError): void {
    const ending = departure.ending?.[0] === "kicked" ? departure.ending : briefly(reason);
    this.change(seat, { ending: undefined, profile: { ...seat.profile, departure: { ...departure, ending } } });
  }

  remove(seat: Seat, reason: RoomError): void {
    this.needs.transaction.record();
    this.needs.transaction.witness?.noteSeat({
      op: "leave",
      playerId: seat.id,
      name: seat.profile.name,
      reason: reason.code,
    });
    // Its last frame must not carry what the team is told later in this tick (DS3).
    this.note(seat, { team: null });
    this.byId.get(seat.id)?.events.close();
    this.byId.delete(seat.id);
    this.comingsAndGoings++;
    this.ended.push(seat);
    if (reason.code === "kicked") {
      this.kicks.set(
        [...this.kicks.value, { client: seat.client, reason: reason.message }].slice(-LIMITS.rememberedKicks),
      );
    }
    this.needs.entities.followTeam(seat.id);
  }

  setTeam(seat: Seat, team: string | null): void {
    this.change(seat, { team });
    this.needs.entities.followTeam(seat.id);
  }

  setAvatar(seat: Seat, avatarRef: Ref | null): void {
    this.change(seat, { avatarRef });
  }

  setViewAt(seat: Seat, viewAt: Point | Ref | null): void {
    const { transaction } = this.needs;
    transaction.checkWritable();
    // A camera that onTick moves should not cost a row a tick.
    if (Array.isArray(viewAt) && !transaction.handler) this.note(seat, { viewAt });
    else this.change(seat, { viewAt });
  }

  /** A command that ran is stored even if it wrote nothing, so that it runs once. A refusal costs no row (CM2). */
  addResult(seat: Seat, result: Result): void {
    const [sequence, code] = result;
    const fields = { sequence, results: [...seat.results, result] };
    if (code === null) this.change(seat, fields);
    else this.note(seat, fields);
  }

  /** If the press leads to anything durable, the same entry says that it is spent. */
  spendPress(seat: Seat, pressed: number): void {
    this.note(seat, { pressed });
  }

  /** This needs no storing, since the client says it again in every message. */
  acknowledgeResults(seat: Seat, answered: number): void {
    // A refusal has no row of its own, so after a crash the client may know of answers that the seat does not.
    if (answered > seat.sequence || seat.results[0]?.[0] <= answered) {
      Object.assign(seat, { sequence: Math.max(seat.sequence, answered), results: resultsAfter(seat, answered) });
    }
  }

  addEvent(recipients: readonly Seat[], event: RoomEvent): void {
    const seats = recipients.flatMap(({ id }) => this.byId.get(id) ?? []);
    this.needs.state.checkReserve(eventHeapBytes(event));
    this.needs.transaction.record(() => {
      for (const seat of seats) seat.events.pop();
    });
    for (const seat of seats) {
      seat.events.push(event);
      this.changed.add(seat);
    }
  }

  acknowledgeEvents(seat: Seat, sequence: number): void {
    if (sequence <= seat.events.acknowledged) return;
    this.byId.get(seat.id)?.events.acknowledge(sequence);
    this.changed.add(seat);
  }

  /** After a migration, has avatars and viewpoints follow their entities, whose types may have been renamed. */
  followRenamedTypes(): void {
    const follow = ({ id, generation }: Ref) => {
      const handle = this.needs.entities.slots.get({ id, generation });
      return handle ? refTo(handle) : null;
    };
    for (const seat of this.byId.values()) {
      const { avatarRef, viewAt } = seat;
      this.note(seat, { avatarRef: avatarRef && follow(avatarRef), viewAt: isRef(viewAt) ? follow(viewAt) : viewAt });
    }
  }

  private change(seat: Seat, fields: Partial<SeatState>): void {
    const before = Object.fromEntries(Object.keys(fields).map((key) => [key, Reflect.get(seat, key)]));
    this.needs.transaction.record(() => Object.assign(seat, before));
    this.note(seat, fields);
  }

  private note(seat: Seat, fields: Partial<SeatState>): void {
    Object.assign(seat, fields);
    this.changed.add(seat);
  }

  get hasUnstoredChanges(): boolean {
    return this.changed.size > 0;
  }

  takeChanges(): SeatsPatch | undefined {
    const changed = drain(this.changed).filter((seat) => this.isCurrent(seat));
    return changed.length + this.ended.length > 0 ? this.patches.make(this.ended.splice(0), changed) : undefined;
  }

  apply(patch: SeatsPatch): void {
    this.patches.apply(patch);
  }
}
