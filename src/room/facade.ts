import type { Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { checkTags } from "../protocol/listing.ts";
import { invalidValue } from "../schema/values.ts";
import { checkPoint } from "../voxel/boxes.ts";
import type { Point, World } from "../voxel/types.ts";
import { RESET } from "./changes.ts";
import type { Handle } from "./entities/handle.ts";
import { destroy, spawn } from "./entities/lives.ts";
import type { Table } from "./entities/table.ts";
import type { EmitOptions } from "./options.ts";
import { emit } from "./players/events.ts";
import { checkTeam, type PlayerHandle, playerIdOf } from "./players/player.ts";
import { endLater } from "./players/seating.ts";
import { rewind } from "./replication/rewind.ts";
import type { RoomState } from "./state.ts";
import { startTask } from "./tasks.ts";
import { schedule, unschedule } from "./timers.ts";

/** A close frame has room for no more of a reason than this. */
const REASON_LENGTH = 123;

/** `room`, as the `Room` interface describes it. It checks what a game passes in, and hands on to the mechanism. */
export class RoomFacade {
  readonly memory: unknown;
  readonly #state: RoomState;

  constructor(state: RoomState) {
    this.#state = state;
    this.memory = state.config.memory?.();
  }

  get name(): string {
    return this.#state.platform.name;
  }

  get instance(): string {
    return this.#state.instance;
  }

  get epoch(): number {
    return this.#state.epoch;
  }

  get settings(): Values {
    return this.#state.settings;
  }

  get world(): World {
    return this.#state.terrain.world;
  }

  get players(): PlayerHandle[] {
    return Array.from(this.#state.seats.values(), (seat) => seat.player);
  }

  get tick(): number {
    return this.#state.tick;
  }

  get now(): number {
    return this.#state.nowMs;
  }

  player(id: string): PlayerHandle | undefined {
    return this.#state.seats.get(id)?.player;
  }

  random(): number {
    return this.#state.platform.random();
  }

  spawn(type: string, values?: unknown, { owner, team }: { owner?: unknown; team?: unknown } = {}): Handle {
    const tags = { ...ownerTag(owner), ...teamTag(team) };
    const handle = spawn(this.#state, this.#table(type), values);
    if (tags.ownerId !== undefined || tags.ownTeam) this.#state.tagging.change(handle, tags);
    return handle;
  }

  destroy(entity: unknown): void {
    const handle = this.#state.find(entity, "destroy");
    if (handle) destroy(this.#state, handle);
  }

  get(ref: unknown): Handle | undefined {
    return ref === null || ref === undefined ? undefined : this.#state.find(ref, "get");
  }

  all(type: string): Handle[] {
    return this.#table(type).all();
  }

  first(type: string): Handle | undefined {
    return this.#table(type).handles.find((handle) => handle !== undefined);
  }

  near(point: Point, radius: number, type?: string): Handle[] {
    checkPoint(point, "The point given to near");
    if (!(typeof radius === "number" && radius >= 0))
      throw invalidValue("The radius given to near", "at least 0", radius);
    const tables = type === undefined ? this.#state.registry.tables : [this.#table(type)];
    const found = tables.flatMap((table) => table.near(point, radius));
    return found.sort((a, b) => a.distance - b.distance || a.handle.id - b.handle.id).map(({ handle }) => handle);
  }

  owned(player: unknown, type?: string): Handle[] {
    const owned = [...(this.#state.tagging.ownedBy(playerIdOf(player)) ?? [])];
    const table = type === undefined ? undefined : this.#table(type);
    return table ? owned.filter((handle) => handle.$table === table) : owned;
  }

  teleport(entity: unknown, to: Point): void {
    const handle = this.#state.require(entity, "teleport");
    const { position } = handle.$table;
    if (!position) throw invalidValue("The entity given to teleport", "of a type with a position", handle.type);
    checkPoint(to, "The point given to teleport");
    const [x, y, z] = [position.x, position.y, position.z].map((column, axis) => column.check(to[axis]));
    this.reset(handle);
    Object.assign(handle, { x, y, z });
  }

  reset(entity: unknown): void {
    const { changes } = this.#state;
    changes.touch(this.#state.require(entity, "reset"), changes.durableMarks | RESET);
  }

  setOwner(entity: unknown, owner: unknown): void {
    this.#state.tagging.change(this.#state.require(entity, "setOwner"), ownerTag(owner));
  }

  setTeam(entity: unknown, team: unknown): void {
    this.#state.tagging.change(this.#state.require(entity, "setTeam"), teamTag(team));
  }

  rewind(player: unknown, entity: unknown): Record<string, number> | undefined {
    const handle = this.#state.find(entity, "rewind");
    return handle && rewind(this.#state, this.#state.seats.get(playerIdOf(player)), handle);
  }

  emit(name: string, payload: unknown, options?: EmitOptions): void {
    emit(this.#state, name, payload, options);
  }

  schedule(delayMs: number, action: string, args?: unknown): number {
    return schedule(this.#state, delayMs, action, args);
  }

  unschedule(id: number): boolean {
    return unschedule(this.#state, id);
  }

  startTask(name: string, args?: unknown): string {
    return startTask(this.#state, name, args);
  }

  setListing(given: { open?: unknown; tags?: unknown }): void {
    const state = this.#state;
    const { listing } = state;
    const { open = listing.open ?? true, tags = listing.tags } = given;
    if (typeof open !== "boolean") throw invalidValue("A listing's open", "true or false", open);
    const next = { open, tags: checkTags(tags) };
    if (JSON.stringify(next) === JSON.stringify(listing)) return;
    state.changes.record(() => Object.assign(state, { listing }));
    state.listing = next;
  }

  kick(player: unknown, reason = "Removed from the room."): void {
    const seat = this.#state.seats.get(playerIdOf(player));
    if (seat) endLater(this.#state, seat, new RoomError("kicked", shortReason(reason)));
  }

  close(reason = "The room has closed."): void {
    const state = this.#state;
    if (state.closing) return;
    state.changes.record(() => Object.assign(state, { closing: undefined }));
    state.closing = { reason: shortReason(reason), told: false };
  }

  #table(type: string): Table {
    const table = this.#state.registry.tablesByName.get(type);
    if (!table) throw new RoomError("unknown_type", `The game has no entity type ${show(type)}.`);
    return table;
  }
}

function ownerTag(owner: unknown): { ownerId: string | undefined } {
  return { ownerId: owner === null || owner === undefined ? undefined : playerIdOf(owner) };
}

function teamTag(given: unknown): { team: string | undefined; ownTeam: boolean } {
  const team = checkTeam(given ?? null);
  return { team: team ?? undefined, ownTeam: team !== null };
}

function shortReason(reason: string): string {
  return [...String(reason).toWellFormed()].slice(0, REASON_LENGTH).join("");
}
