import { isText, trusted, type Values } from "../../base/data.ts";
import { Fault } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { lend } from "../../schema/lend.ts";
import { invalidValue, isRef, refTo } from "../../schema/values.ts";
import { checkPoint } from "../../voxel/boxes.ts";
import type { Point } from "../../voxel/types.ts";
import type { Connections } from "../players/connections.ts";
import type { Seat } from "../players/seat.ts";
import type { Seats } from "../players/seats.ts";
import type { Entities } from "../world/entities.ts";
import { accessorsOf, type Handle } from "../world/handle.ts";

export function checkTeam(team: unknown): string | null {
  if (team === null || isText(team, LIMITS.idLength)) return team;
  throw invalidValue("A team", `null or text of at most ${LIMITS.idLength} characters`, team);
}

/** The id of a player, who may be given by it. */
export function playerIdOf(player: unknown): string {
  const id = player instanceof PlayerHandle ? player.id : player;
  if (isText(id, LIMITS.idLength)) return id;
  throw invalidValue("A player", "a player or a player's id", player);
}

interface Needs {
  /** The entity type that players steer, if the game names one. */
  avatarType: string | undefined;
  entities: Entities;
  seats: Seats;
  connections: Connections;
}

/** Gives each seat one `player` object for as long as it lasts, so that a game can compare them and use them as keys. */
export class PlayerHandles {
  private readonly bySeat = new WeakMap<Seat, PlayerHandle>();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  of(seat: Seat): PlayerHandle {
    let player = this.bySeat.get(seat);
    if (!player) {
      player = new PlayerHandle(seat, this.needs);
      this.bySeat.set(seat, player);
    }
    return player;
  }
}

/** A seat as the rules see it. */
export class PlayerHandle {
  readonly id: string;
  readonly #seat: Seat;
  readonly #needs: Needs;

  constructor(seat: Seat, needs: Needs) {
    this.id = seat.id;
    this.#seat = seat;
    this.#needs = needs;
    Object.defineProperties(this, OWN_ACCESSORS);
  }

  get name(): string {
    return this.#seat.profile.name;
  }

  get claims(): Values {
    return lend(this.#seat.profile.claims);
  }

  get args(): Values {
    return lend(this.#seat.profile.args);
  }

  get connected(): boolean {
    return this.#seat.expiresAtMs === undefined;
  }

  get input(): Values {
    return lend(this.#needs.connections.inputOf(this.#seat));
  }

  get travellingTo(): string | undefined {
    return this.#seat.profile.departure?.to;
  }

  get team(): string | null {
    return this.#seat.team;
  }

  set team(team: string | null) {
    if (team !== this.#seat.team) this.#needs.seats.setTeam(this.#seat, checkTeam(team ?? null));
  }

  get avatar(): Handle | undefined {
    return this.#seat.avatar;
  }

  set avatar(entity: unknown) {
    const { avatarType, seats } = this.#needs;
    const handle = this.#entityOrNone(entity, "player.avatar");
    if (handle && avatarType !== undefined && handle.type !== avatarType) {
      throw invalidValue("player.avatar", `a ${avatarType}`, handle.type);
    }
    if (handle && this.travellingTo !== undefined) {
      throw new Fault(
        "travelling",
        "A player who is being transferred cannot have a second avatar. Check travellingTo.",
      );
    }
    if (handle !== this.#seat.avatar) seats.setAvatar(this.#seat, handle ? refTo(handle) : null);
  }

  get viewAt(): Point | Handle | undefined {
    const { viewAt } = this.#seat;
    return isRef(viewAt) ? this.#needs.entities.slots.get(viewAt) : lend(viewAt ?? undefined);
  }

  set viewAt(centre: unknown) {
    const { seats } = this.#needs;
    if (Array.isArray(centre)) {
      checkPoint(trusted(centre), "player.viewAt");
      seats.setViewAt(this.#seat, Object.freeze<Point>([centre[0], centre[1], centre[2]]));
    } else {
      const handle = this.#entityOrNone(centre, "player.viewAt");
      if (handle !== this.viewAt) seats.setViewAt(this.#seat, handle ? refTo(handle) : null);
    }
  }

  #entityOrNone(entity: unknown, where: string): Handle | undefined {
    return entity === null || entity === undefined ? undefined : this.#needs.entities.require(entity, where);
  }

  toJSON(): Values {
    const { id, name, connected, team } = this;
    return { id, name, connected, team };
  }
}

/** So that `{ ...player }` has what its type says. */
const OWN_ACCESSORS = Object.fromEntries(
  accessorsOf(PlayerHandle.prototype, [
    "name",
    "claims",
    "args",
    "connected",
    "input",
    "travellingTo",
    "team",
    "avatar",
    "viewAt",
  ]),
);
