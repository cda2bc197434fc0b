// A transfer is a letter that also carries the seat (XR3). The source keeps the seat, frozen, until the answer comes. If
// that is yes, it ends the seat and keeps a forward, and the client is told where to go. The destination has seated the
// player by then, as one who is disconnected. When the seat finally ends, the rooms on its trail are told.
import * as v from "valibot";
import { Fault, RoomError, show } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import { checkSomeFields, refTo } from "../../schema/values.ts";
import { readPacked, valuesShape } from "../../storage/shapes.ts";
import type { Point } from "../../voxel/types.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Handlers } from "../jobs/handlers.ts";
import { type Cargo, cargoShape, type Unloaded } from "../jobs/mail/cargo.ts";
import { fitChosen, packChosen } from "../jobs/mail/chosen.ts";
import type { Letter, LetterKind, SentLetter } from "../jobs/mail/letters.ts";
import { mailOptions } from "../jobs/mail/messages.ts";
import { addressOf, type Outbox } from "../jobs/mail/outbox.ts";
import type { Handle } from "../world/handle.ts";
import type { Commands } from "./commands.ts";
import type { Connections } from "./connections.ts";
import type { Forwards } from "./forwards.ts";
import type { Hop, Seat } from "./seat.ts";
import { trailShape } from "./seat-patches.ts";
import type { Seating } from "./seating.ts";
import type { Seats } from "./seats.ts";
import { Travelled } from "./sockets.ts";

/** The least time that a client has to follow, however short the grace period is. */
const FOLLOW_MS = 10_000;

const bodyShape = v.object({
  playerId: v.string(),
  name: v.string(),
  claims: valuesShape,
  args: valuesShape,
  trail: trailShape,
  /** Whether the first of the cargo is the avatar. */
  hasAvatar: v.boolean(),
  cargo: cargoShape,
});

export interface TravelCallbacks {
  onArrive(seat: Seat, about: { from: string; entities: Handle[] }): unknown;
  onTransferFailed(seat: Seat, about: { to: string; error: RoomError; entities: Handle[] }): unknown;
}

interface Needs {
  config: Config;
  roomName: string;
  instance: string;
  clock: Clock;
  log: RoomLog;
  metadata: RoomMetadata;
  state: StateBudget;
  handlers: Handlers;
  outbox: Outbox;
  cargo: Cargo;
  seats: Seats;
  connections: Connections;
  forwards: Forwards;
  seating: Seating;
  commands: Commands;
  game: TravelCallbacks;
}

/** Both ends of a transfer. */
export class Travel implements LetterKind {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  transfer(seat: Seat, given: string, options: unknown): void {
    const { config, outbox, cargo, seats } = this.needs;
    const { avatar, profile } = seat;
    const to = addressOf(given);
    this.checkFree(seat);
    const { carry, settings, args } = mailOptions(config, options, ["carry", "args", "settings"], "transfer");
    const goods = cargo.consign(carry, "transfer", avatar);
    const { joinArgs } = config.game;
    const { name, claims, trail = [] } = profile;
    outbox.add(to, "transfer", {
      playerId: seat.id,
      name,
      claims,
      trail,
      settings,
      args: packChosen(goods.relink(joinArgs, checkSomeFields(joinArgs, args, "args")), args),
      hasAvatar: avatar !== undefined,
      cargo: goods.pack(),
    });
    // Without a centre, the player would see the room vanish before the next one has come.
    const centre = seat.viewAt === null ? placeOf(avatar) : undefined;
    if (centre) seats.setViewAt(seat, centre);
    seats.setProfile(seat, { ...profile, departure: { to, pinned: centre !== undefined } });
    cargo.takeAway(goods, to);
  }

  private checkFree(seat: Seat): void {
    const { departure, follows } = seat.profile;
    const connection = this.needs.connections.of(seat);
    if (departure) throw new Fault("travelling", `That player is being transferred to ${show(departure.to)} already.`);
    if (seat.ending) throw new Fault("not_found", "The seat of the player given to transfer is ending.");
    if (connection ? ROOM_CODECS[connection.protocol].travels : follows) return;
    throw new RoomError("unsupported_protocol", "This client is too old to go to another room. Update it.");
  }

  receive({ number, version, body }: Letter, { from, instance }: { from: string; instance: string }): void {
    const { config, roomName, clock, log, metadata, state, handlers, cargo, seats, forwards, game } = this.needs;
    metadata.checkOpen();
    const { playerId, name, claims, hasAvatar, ...stored } = readPacked(bodyShape, body, "letter");
    const goods = cargo.fit(stored.cargo, version);
    const { joinArgs } = config.game;
    const fitted = fitChosen(joinArgs, stored.args, "args", version < config.version);
    if (seats.get(playerId)) throw new RoomError("already_seated", "That player has a seat in that room already.");
    seats.checkVacancy();
    const earlier = stored.trail.filter(([room]) => room !== roomName && room !== from);
    const trail = [...earlier, [from, ticketOf(instance, number)] satisfies Hop].slice(-LIMITS.trailRooms);
    handlers.runForCaller({ where: "onArrive", playerId }, () =>
      state.admitting(() => {
        const unloaded = cargo.unload(goods, from);
        const args = checkSomeFields(joinArgs, unloaded.relink(joinArgs, fitted), "args");
        const seat = seats.add(playerId, { name, claims, args, follows: true, arrival: "awaited", trail });
        seats.markDisconnected(seat, clock.nowMs + Math.max(config.graceMs, FOLLOW_MS));
        const entities = this.embody(seat, unloaded, hasAvatar);
        metadata.markUsed();
        return game.onArrive(seat, { from, entities });
      }),
    );
    forwards.markReturned(playerId, clock.nowMs);
    log.write("info", "arrive", { playerId, from });
  }

  private embody(seat: Seat, { byPlace: [first], entities }: Unloaded, hasAvatar: boolean): Handle[] {
    if (hasAvatar && first) this.needs.seats.setAvatar(seat, refTo(first));
    return entities;
  }

  conclude(letter: SentLetter, error: RoomError | undefined, withHooks: boolean): void {
    const { instance, clock, handlers, cargo, seats, forwards, seating, game } = this.needs;
    const { to } = letter;
    const { playerId, hasAvatar, cargo: carried } = readPacked(bodyShape, letter.body, "letter");
    const seat = seats.get(playerId);
    if (!seat) throw new RoomError("corrupt", "A stored transfer is of a player who has no seat.");
    if (error) {
      const goods = cargo.fit(carried, letter.ownVersion);
      this.release(seat);
      const entities = this.embody(seat, cargo.takeBack(goods, to), hasAvatar);
      if (withHooks)
        handlers.runUnattended("onTransferFailed", () => game.onTransferFailed(seat, { to, error, entities }));
    } else {
      const notice = forwards.add(
        seat,
        instance,
        { to, ticket: ticketOf(letter.instance, letter.number) },
        clock.nowMs,
      );
      seating.end(seat, new Travelled(notice), withHooks);
    }
  }

  /** The player stays after all, and any end that has waited for this comes now. */
  private release(seat: Seat): void {
    const { seats, connections, commands } = this.needs;
    const { departure, ...profile } = seat.profile;
    const connection = connections.of(seat);
    seats.setProfile(seat, profile);
    if (departure?.pinned) seats.setViewAt(seat, null);
    if (departure?.ending) seats.markEnding(seat, new RoomError(...departure.ending));
    if (connection) commands.resume(connection);
  }

  /** At boot, in a copy of a room, whose transfers will never be answered. */
  abandonAll(): void {
    for (const seat of this.needs.seats.all()) if (seat.profile.departure) this.release(seat);
  }
}

function ticketOf(instance: string, number: number): string {
  return `${instance}.${number}`;
}

function placeOf(avatar: Handle | undefined): Point | undefined {
  const position = avatar?.$table.position;
  return position && [position.x.exact[avatar.$row], position.y.exact[avatar.$row], position.z.exact[avatar.$row]];
}
