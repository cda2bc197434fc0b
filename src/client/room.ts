import { trusted } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { demandKeys } from "../schema/fields.ts";
import { demandGame } from "../schema/game.ts";
import type { Game } from "../schema/infer.ts";
import { byName, type Ref } from "../schema/spec.ts";
import { invalidValue, isRef } from "../schema/values.ts";
import { chunkAt } from "../voxel/keys.ts";
import type { ReadonlyWorld } from "../voxel/types.ts";
import type { Host } from "./host.ts";
import type { EntityObject, Mirror } from "./mirror.ts";
import { Session } from "./session.ts";
import type { ClientRoom, JoinOptions, Stats, Status } from "./types.ts";

const OPTIONS = ["name", "token", "guestKey", "args", "settings", "move"];
const SIGNALS = ["spawn", "change", "despawn", "chunk", "status", "error"];

/** Joins through a host, and resolves when the first snapshot is installed. */
export async function joinThrough<G extends Game>(
  game: G,
  host: Host,
  options: JoinOptions<G>,
): Promise<ClientRoom<G>> {
  demandGame(game, "join");
  demandKeys(trusted(options), OPTIONS, "The options of join");
  for (const key of ["name", "guestKey"] as const) {
    if (typeof (options[key] ?? "") !== "string") throw invalidValue(key, "text", options[key]);
  }
  const session = new Session(game, host, trusted(options));
  await session.joined.promise;
  return trusted(new RoomFacade(session, options.guestKey));
}

/** The client's `room`, as the `ClientRoom` interface describes it. */
export class RoomFacade {
  readonly guestKey: string | undefined;
  readonly #session: Session;

  constructor(session: Session, guestKey: string | undefined) {
    this.#session = session;
    this.guestKey = guestKey;
  }

  get name(): string | undefined {
    return this.#session.replica.welcome?.room;
  }

  get playerId(): string | undefined {
    return this.#session.replica.welcome?.playerId;
  }

  get avatar(): EntityObject | undefined {
    const entity = this.#session.avatar?.entity;
    return entity?.alive ? entity : undefined;
  }

  get epoch(): number {
    return this.#session.replica.epoch;
  }

  get tick(): number {
    return this.#session.replica.tick;
  }

  get now(): number {
    return this.#session.clock.roomMs(this.#session.host.now());
  }

  get world(): ReadonlyWorld {
    return this.#session.replica.terrain.world;
  }

  get status(): Status | "joining" {
    return this.#session.status;
  }

  get stats(): Stats {
    const { transport, clock, snapshots, prediction, replica } = this.#session;
    const { bytesIn, bytesOut } = transport;
    const corrections = prediction?.corrections ?? 0;
    return { bytesIn, bytesOut, rttMs: clock.rttMs, snapshots, corrections, rejected: { ...replica.rejected } };
  }

  all(type: string): EntityObject[] {
    return [...this.#entities(type)];
  }

  first(type: string): EntityObject | undefined {
    return this.#entities(type).values().next().value;
  }

  get(ref: Ref | null | undefined): EntityObject | undefined {
    return ref ? this.#mirror(ref)?.entity : undefined;
  }

  on(name: string, handler: (...args: never[]) => void): () => void {
    const { announcer, registry, terrain } = this.#session.replica;
    if (!SIGNALS.includes(name)) throw invalidValue("The name given to on", `one of ${SIGNALS.join(", ")}`, name);
    const unsubscribe = announcer.handlers.add(name, handler);
    announcer.watchesChanges ||= name === "change";
    for (const entity of name === "spawn" ? registry.types.flatMap((type) => [...type.entities]) : []) {
      if (!announcer.willSpawn(entity)) announcer.handlers.callOne(handler, [entity]);
    }
    for (const key of name === "chunk" ? [...terrain.versions.keys()] : [])
      announcer.handlers.callOne(handler, [chunkAt(key)]);
    return unsubscribe;
  }

  onEvent(name: string, handler: (payload: never) => void): () => void {
    const { schema, events, outbox } = this.#session;
    if (!byName(schema.events, name)) throw new RoomError("unknown_event", `The game has no event ${show(name)}.`);
    const before = events.handled(this.#session.clockMs());
    const unsubscribe = events.on(name, handler);
    if (events.handled(this.#session.clockMs()) > before) outbox.acknowledge();
    return unsubscribe;
  }

  call(name: string, args?: unknown): Promise<unknown> {
    const { calls, clock, host, replica, outbox, ending } = this.#session;
    try {
      if (ending || !replica.welcome) throw ending;
      const answer = calls.add(name, args, clock.viewTick(host.now()), replica.welcome.limits);
      outbox.flush();
      return answer;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  setInput(values: unknown): void {
    this.#session.setInput(values);
  }

  pose(entity: EntityObject): Record<string, number> {
    const session = this.#session;
    const { clock, prediction, replica, host } = session;
    const mirror = this.#mirror(entity);
    if (!mirror) return lastNumbers(entity);
    const tick = clock.draw(host.now());
    replica.registry.drawnTick = tick;
    if (mirror === session.avatar && prediction?.predicts(mirror)) return prediction.pose(mirror, session.timeline());
    const rounded = replica.registry.trail.at(mirror, tick);
    const pose: Record<string, number> = {};
    for (const [index, { name, scale, known }] of mirror.type.fields.entries()) {
      if (known && scale && !scale.labels && !Number.isNaN(rounded[index]))
        pose[name] = scale.shortWay(scale.unround(rounded[index]));
    }
    return pose;
  }

  leave(): Promise<void> {
    this.#session.leave();
    return this.#session.transport.drained();
  }

  #entities(name: string): Set<EntityObject> {
    const type = byName(this.#session.replica.registry.types, name);
    if (!type?.known) throw new RoomError("unknown_type", `The game has no entity type ${show(name)}.`);
    return type.entities;
  }

  #mirror(ref: unknown): Mirror | undefined {
    if (!isRef(ref)) throw invalidValue("An entity", "an entity or a reference", ref);
    const mirror = this.#session.replica.registry.mirrors.get(ref.id);
    return mirror?.generation === ref.generation && mirror.type.name === ref.type && mirror.type.known
      ? mirror
      : undefined;
  }
}

/** An entity that has despawned is drawn where it last was. */
function lastNumbers({ id: _id, generation: _generation, ...fields }: EntityObject): Record<string, number> {
  return trusted(Object.fromEntries(Object.entries(fields).filter(([, value]) => typeof value === "number")));
}
