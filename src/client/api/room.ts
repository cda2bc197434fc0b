import { trusted } from "../../base/data.ts";
import type { Game } from "../../schema/infer.ts";
import type { Ref } from "../../schema/spec.ts";
import { invalidValue, isRefOrGuess } from "../../schema/values.ts";
import { chunkAt } from "../../voxel/keys.ts";
import type { ReadonlyWorld } from "../../voxel/types.ts";
import { throwIfAborted } from "../connection/abort.ts";
import type { Host } from "../connection/host.ts";
import { Session, type Stats } from "../connection/session.ts";
import type { Presenter } from "../prediction/presenter.ts";
import { originalOf, withOriginals } from "../replica/copies.ts";
import { type EntityObject, numbersOf } from "../replica/entity.ts";
import type { Replica } from "../replica/replica.ts";
import { checkSignalName, type Status } from "../replica/signals.ts";
import { checkJoinOptions } from "./options.ts";
import type { ClientRoom, JoinOptions } from "./types.ts";

/** Joins through a host, and resolves when the first snapshot is whole. `probe` lets a test look beneath the guesses. */
export async function joinThrough<G extends Game>(
  game: G,
  host: Host,
  options: JoinOptions<G>,
  probe?: (session: Session) => void,
): Promise<ClientRoom<G>> {
  checkJoinOptions(game, options);
  throwIfAborted(options.signal);
  const session = new Session(game, host, trusted(options));
  probe?.(session);
  await session.joined;
  // An abort may have come with the last frame, from `onProgress`.
  if (session.status === "closed") throwIfAborted(options.signal);
  return trusted(new ClientRoomFacade(session, options.guestKey));
}

/** The client's `room`, as the `ClientRoom` interface describes it. */
class ClientRoomFacade {
  readonly guestKey: string | undefined;
  readonly #session: Session;
  readonly #replica: Replica;
  readonly #presenter: Presenter;

  constructor(session: Session, guestKey: string | undefined) {
    this.#session = session;
    this.#replica = session.replica;
    this.#presenter = session.presenter;
    this.guestKey = guestKey;
  }

  get name(): string | undefined {
    return this.#replica.welcome?.room;
  }

  get playerId(): string | undefined {
    return this.#replica.welcome?.playerId;
  }

  get avatar(): EntityObject | undefined {
    return this.#presenter.avatar;
  }

  get epoch(): number {
    return this.#replica.epoch;
  }

  get tick(): number {
    return this.#replica.tick;
  }

  get now(): number {
    return this.#presenter.roomMs;
  }

  get world(): ReadonlyWorld {
    return this.#replica.terrain.world;
  }

  get status(): Status | "joining" {
    return this.#session.status;
  }

  get stats(): Stats {
    return this.#session.stats;
  }

  all(type: string): EntityObject[] {
    return [...this.#presenter.objects(type)];
  }

  first(type: string): EntityObject | undefined {
    return this.#presenter.objects(type).next().value;
  }

  get(ref: Ref | null | undefined): EntityObject | undefined {
    return ref ? this.#object(ref) : undefined;
  }

  on(name: string, handler: (...args: never[]) => void): () => void {
    const { announcer, entities, terrain } = this.#replica;
    checkSignalName(name);
    const objects = name === "spawn" ? entities.types.flatMap(({ name, known }) => (known ? this.all(name) : [])) : [];
    return announcer.on(name, handler, name === "chunk" ? Array.from(terrain.versions.keys(), chunkAt) : objects);
  }

  onEvent(name: string, handler: (payload: never) => void): () => void {
    return this.#session.onEvent(name, handler);
  }

  call(name: string, args?: unknown): Promise<unknown> {
    try {
      return this.#session.call(name, withOriginals(args));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  setInput(values: unknown): void {
    this.#session.setInput(values);
  }

  pose(object: EntityObject): Record<string, number> {
    const live = this.#object(object);
    // An entity that has despawned is drawn where it last was.
    return live ? this.#presenter.pose(live) : numbersOf(object);
  }

  leave(): Promise<void> {
    return this.#session.leave();
  }

  #object(given: unknown): EntityObject | undefined {
    const ref = originalOf(given);
    if (!isRefOrGuess(ref)) throw invalidValue("An entity", "an entity or a reference", ref);
    return this.#presenter.objectOf(ref);
  }
}
