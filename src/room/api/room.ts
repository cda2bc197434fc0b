import type { Values } from "../../base/data.ts";
import { Fault, RoomError, show } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { WORK, type WorkMeter } from "../../base/work.ts";
import { checkTags } from "../../protocol/listing.ts";
import { lend } from "../../schema/lend.ts";
import type { EmitOptions } from "../../schema/prediction.ts";
import { invalidValue } from "../../schema/values.ts";
import { checkPoint, checkSphere } from "../../voxel/boxes.ts";
import type { Point, World } from "../../voxel/types.ts";
import type { Clock } from "../core/clock.ts";
import type { RoomIdentity, RoomMetadata } from "../core/metadata.ts";
import type { Platform } from "../core/platform.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Handlers } from "../jobs/handlers.ts";
import type { Messages } from "../jobs/mail/messages.ts";
import type { Tasks } from "../jobs/tasks.ts";
import type { Timers } from "../jobs/timers.ts";
import type { Events, Recipients } from "../players/events.ts";
import type { Seats } from "../players/seats.ts";
import type { Travel } from "../players/travel.ts";
import type { Replicator } from "../replication/replicator.ts";
import type { Entities } from "../world/entities.ts";
import type { EntityTable } from "../world/entity-table.ts";
import { fieldsOf, Handle } from "../world/handle.ts";
import type { Tables } from "../world/tables/tables.ts";
import { checkTeam, type PlayerHandle, type PlayerHandles, playerIdOf } from "./player.ts";
import { tableFacades } from "./tables.ts";

/** A close frame has room for no more of a reason than this. */
const REASON_LENGTH = 123;

interface Needs {
  platform: Pick<Platform, "name" | "random">;
  identity: RoomIdentity;
  memory: unknown;
  clock: Clock;
  work: WorkMeter;
  transaction: Transaction;
  metadata: RoomMetadata;
  entities: Entities;
  world: World;
  tables: Tables;
  handlers: Handlers;
  timers: Timers;
  tasks: Tasks;
  messages: Messages;
  travel: Travel;
  seats: Seats;
  players: PlayerHandles;
  events: Events;
  replicator: Pick<Replicator, "rewind">;
}

/** `room`, as the `Room` interface describes it. It checks what a game passes in, and hands on to the owner. */
export class RoomFacade {
  readonly memory: unknown;
  readonly tables: Values;
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.memory = needs.memory;
    this.tables = tableFacades(needs.tables);
  }

  get name(): string {
    return this.#needs.platform.name;
  }

  get instance(): string {
    return this.#needs.identity.instance;
  }

  get epoch(): number {
    return this.#needs.identity.epoch;
  }

  get settings(): Values {
    return lend(this.#needs.identity.settings);
  }

  get world(): World {
    return this.#needs.world;
  }

  get players(): PlayerHandle[] {
    const { seats, players } = this.#needs;
    return Array.from(seats.all(), (seat) => players.of(seat));
  }

  get tick(): number {
    return this.#needs.clock.tick;
  }

  get now(): number {
    return Math.floor(this.#needs.clock.nowMs);
  }

  player(id: string): PlayerHandle | undefined {
    const seat = this.#needs.seats.get(id);
    return seat && this.#needs.players.of(seat);
  }

  random(): number {
    return this.#needs.platform.random();
  }

  atomic<T>(change: () => T): T {
    const { transaction, handlers } = this.#needs;
    if (typeof change !== "function") throw invalidValue("What atomic is given", "a function", change);
    transaction.checkWritable();
    return handlers.run(() => change());
  }

  fields(entity: unknown): Values {
    return fieldsOf(entity instanceof Handle ? entity : this.#needs.entities.require(entity, "fields"));
  }

  spawn(type: string, values?: unknown, { owner, team }: { owner?: unknown; team?: unknown } = {}): Handle {
    const { metadata, entities } = this.#needs;
    const tags = { ...ownerTag(owner), ...teamTag(team) };
    const table = this.#table(type);
    metadata.checkOpen();
    const handle = entities.spawn(table, values);
    if (tags.ownerId !== undefined || tags.ownTeam) entities.setTags(handle, tags);
    return handle;
  }

  destroy(entity: unknown): void {
    const { entities } = this.#needs;
    const handle = entities.find(entity, "destroy");
    if (handle) entities.destroy(handle);
  }

  get(ref: unknown): Handle | undefined {
    return ref === null || ref === undefined ? undefined : this.#needs.entities.find(ref, "get");
  }

  all(type: string): Handle[] {
    return this.#counted(this.#needs.entities.slots.handlesOf(this.#table(type)).all());
  }

  first(type: string): Handle | undefined {
    return this.#needs.entities.slots.handlesOf(this.#table(type)).first();
  }

  near(point: Point, radius: number, type?: string): Handle[] {
    const { entities } = this.#needs;
    checkSphere(point, radius);
    const tables = type === undefined ? entities.slots.tables : [this.#table(type)];
    return this.#counted(entities.near(tables, point, radius), WORK.entityFound);
  }

  owned(player: unknown, type?: string): Handle[] {
    const owned = this.#counted([...(this.#needs.entities.ownedBy(playerIdOf(player)) ?? [])]);
    const table = type === undefined ? undefined : this.#table(type);
    return table ? owned.filter((handle) => handle.$table === table) : owned;
  }

  #counted(listed: Handle[], price: number = WORK.entityListed): Handle[] {
    this.#needs.work.units += listed.length * price;
    return listed;
  }

  teleport(entity: unknown, to: Point): void {
    const { entities } = this.#needs;
    const handle = entities.require(entity, "teleport");
    const { position } = handle.$table;
    if (!position) throw invalidValue("The entity given to teleport", "of a type with a position", handle.type);
    checkPoint(to, "The point given to teleport");
    const [x, y, z] = [position.x, position.y, position.z].map((column, axis) => column.check(to[axis]));
    entities.markJumped(handle);
    Object.assign(handle, { x, y, z });
  }

  reset(entity: unknown): void {
    const { entities } = this.#needs;
    entities.markJumped(entities.require(entity, "reset"));
  }

  attach(child: unknown, parent: unknown, offset: Point = [0, 0, 0]): void {
    const { entities } = this.#needs;
    checkPoint(offset, "The offset given to attach");
    if (offset.some((part) => Math.abs(part) > LIMITS.coordinate)) {
      throw invalidValue("The offset given to attach", `at most ${LIMITS.coordinate} on each axis`, offset);
    }
    const copy: Point = [offset[0], offset[1], offset[2]];
    entities.attach(entities.require(child, "attach"), entities.require(parent, "attach"), copy);
  }

  detach(child: unknown): void {
    const { entities } = this.#needs;
    const handle = entities.find(child, "detach");
    if (handle) entities.detach(handle);
  }

  setOwner(entity: unknown, owner: unknown): void {
    const { entities } = this.#needs;
    entities.setTags(entities.require(entity, "setOwner"), ownerTag(owner));
  }

  setTeam(entity: unknown, team: unknown): void {
    const { entities } = this.#needs;
    entities.setTags(entities.require(entity, "setTeam"), teamTag(team));
  }

  rewind(player: unknown, entity: unknown): Record<string, number> | undefined {
    const { entities, seats, replicator } = this.#needs;
    const handle = entities.find(entity, "rewind");
    return handle && replicator.rewind(seats.get(playerIdOf(player)), handle);
  }

  emit(name: string, payload: unknown, options: EmitOptions<unknown> = {}): void {
    const recipients: Recipients = {
      ...("to" in options && { playerIds: [options.to ?? []].flat().map(playerIdOf) }),
      ...("team" in options && { team: options.team }),
      ...("about" in options && { about: options.about }),
    };
    this.#needs.events.emit(name, payload, recipients, Boolean(options.volatile));
  }

  schedule(delayMs: number, action: string, args?: unknown): number {
    return this.#needs.timers.schedule(delayMs, action, args);
  }

  unschedule(id: number): boolean {
    return this.#needs.timers.unschedule(id);
  }

  startTask(name: string, args?: unknown): string {
    return this.#needs.tasks.add(name, args);
  }

  send(to: string, name: string, args?: unknown, options?: unknown): void {
    this.#needs.messages.send(to, name, args, options);
  }

  transfer(player: unknown, to: string, options?: unknown): void {
    const { seats, travel } = this.#needs;
    const id = playerIdOf(player);
    const seat = seats.get(id);
    if (!seat) throw new Fault("not_found", `The player ${show(id)} given to transfer is not seated.`);
    travel.transfer(seat, to, options);
  }

  setListing(given: { open?: unknown; tags?: unknown }): void {
    const { metadata } = this.#needs;
    const { open = metadata.listing.open ?? true, tags = metadata.listing.tags } = given;
    if (typeof open !== "boolean") throw invalidValue("A listing's open", "true or false", open);
    metadata.setListing(open, checkTags(tags));
  }

  kick(player: unknown, reason = "Removed from the room."): void {
    const { seats } = this.#needs;
    const seat = seats.get(playerIdOf(player));
    if (seat) seats.markEnding(seat, new RoomError("kicked", shortReason(reason)));
  }

  close(reason = "The room has closed."): void {
    this.#needs.metadata.close(shortReason(reason));
  }

  #table(type: string): EntityTable {
    const table = this.#needs.entities.slots.tableNamed(type);
    if (!table) throw new Fault("unknown_type", `The game has no entity type ${show(type)}.`);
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
