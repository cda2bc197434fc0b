import { isText, trusted, type Values } from "../../base/data.ts";
import { LIMITS } from "../../base/limits.ts";
import { invalidValue, isRef, refTo } from "../../schema/values.ts";
import { checkPoint } from "../../voxel/boxes.ts";
import type { Point } from "../../voxel/types.ts";
import type { Handle } from "../entities/handle.ts";
import type { RoomState } from "../state.ts";
import type { Seat } from "./seats.ts";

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

/** A seat as the rules see it. */
export class PlayerHandle {
  readonly id: string;
  readonly #state: RoomState;
  readonly #seat: Seat;

  constructor(state: RoomState, seat: Seat) {
    this.id = seat.id;
    this.#state = state;
    this.#seat = seat;
  }

  get name(): string {
    return this.#seat.profile.name;
  }

  get claims(): Values {
    return this.#seat.profile.claims;
  }

  get args(): Values {
    return this.#seat.profile.args;
  }

  get connected(): boolean {
    return this.#seat.expiresAtMs === undefined;
  }

  get input(): Values {
    return this.#seat.connection?.input.current ?? this.#state.defaultInput;
  }

  get team(): string | null {
    return this.#seat.team;
  }

  set team(team: string | null) {
    if (team === this.#seat.team) return;
    this.#write("team", checkTeam(team ?? null));
    this.#state.tagging.followTeam(this.id);
  }

  get avatar(): Handle | undefined {
    return this.#seat.avatar;
  }

  set avatar(entity: unknown) {
    const { avatar: type } = this.#state.config.game;
    const handle = entity === null || entity === undefined ? undefined : this.#state.require(entity, "player.avatar");
    if (handle && type !== undefined && handle.type !== type)
      throw invalidValue("player.avatar", `a ${type}`, handle.type);
    if (handle !== this.#seat.avatar) this.#write("avatarRef", handle ? refTo(handle) : null);
  }

  get viewAt(): Point | Handle | undefined {
    const { viewAt } = this.#seat;
    return isRef(viewAt) ? this.#state.registry.get(viewAt) : (viewAt ?? undefined);
  }

  set viewAt(centre: unknown) {
    if (Array.isArray(centre)) {
      checkPoint(trusted(centre), "player.viewAt");
      // A camera that onTick moves should not cost a row a tick.
      this.#write("viewAt", Object.freeze<Point>([centre[0], centre[1], centre[2]]), this.#state.changes.inHandler);
    } else {
      const handle = centre === null || centre === undefined ? undefined : this.#state.require(centre, "player.viewAt");
      if (handle !== this.viewAt) this.#write("viewAt", handle ? refTo(handle) : null);
    }
  }

  #write<K extends "team" | "avatarRef" | "viewAt">(key: K, value: Seat[K], durable = true): void {
    const { changes, seats } = this.#state;
    const seat = this.#seat;
    const before = seat[key];
    if (durable) changes.record(() => Object.assign(seat, { [key]: before }));
    else changes.check();
    seat[key] = value;
    seats.changed.add(seat);
  }

  toJSON(): Values {
    const { id, name, connected, team } = this;
    return { id, name, connected, team };
  }
}
