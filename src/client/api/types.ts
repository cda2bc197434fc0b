// The types of what a game's client is written against. Nothing here exists at run time.
import type {
  AcceptedAll,
  AvatarName,
  ClientEntity,
  Game,
  MaterialName,
  Part,
  PartOf,
  Pose,
  ReadAll,
  Rest,
  Returned,
  TypeName,
} from "../../schema/infer.ts";
import type { Motion, Move, SharedCommands } from "../../schema/prediction.ts";
import type { Ref } from "../../schema/spec.ts";
import type { ReadonlyWorld } from "../../voxel/types.ts";
import type { Stats } from "../connection/session.ts";
import type { Signals, Status } from "../replica/signals.ts";

export interface JoinOptions<G extends Game = Game> {
  /** Used unless the token has a name. */
  name?: string;
  /** A function is asked at each connect, with the room's name, so it can hand out a fresh token. */
  token?: string | ((roomName: string) => string | Promise<string>);
  /** The secret that makes a guest the same player. By default it is random, and a browser keeps it for the tab. */
  guestKey?: string;
  args?: Partial<AcceptedAll<PartOf<G, "joinArgs">>>;
  /** These count only when this join creates the room. */
  settings?: Partial<AcceptedAll<PartOf<G, "settings">>>;
  /** The room's own `move`. With it, `pose` predicts the avatar. */
  move?: Move<G>;
  /** The room's own `motion`. With it, `pose` gives the entities of those types on the avatar's timeline. */
  motion?: Motion<G>;
  /** Commands from `defineCommands`. A call of one shows its effects at once, until the room answers. */
  predict?: Partial<SharedCommands<G>>;
  /**
   * Cancels the join, which then rejects with the signal's reason and keeps no seat. Once the join has resolved, an abort
   * leaves the room, unless it is a timeout's.
   */
  signal?: AbortSignal;
  /** Is told what share of the first view has come, from 0 to 1. It never falls, and is 1 before the join resolves. */
  onProgress?: (share: number) => void;
}

/** A room as one player sees it. */
export interface ClientRoom<G extends Game = Game> {
  readonly name: string;
  readonly playerId: string;
  /** Undefined for a player with a token. */
  readonly guestKey: string | undefined;
  readonly avatar: ClientEntity<G, AvatarName<G>> | undefined;
  /** Of the last frame. */
  readonly epoch: number;
  readonly tick: number;
  /** The room's clock, in Unix milliseconds. */
  readonly now: number;
  readonly world: ReadonlyWorld<MaterialName<G>>;
  readonly status: Status;
  readonly stats: Readonly<Stats>;

  all<K extends TypeName<G>>(type: K): ClientEntity<G, K>[];
  first<K extends TypeName<G>>(type: K): ClientEntity<G, K> | undefined;
  /** Undefined for null, and for an entity that is gone or not disclosed. */
  get<K extends TypeName<G>>(ref: Ref<K> | null | undefined): ClientEntity<G, K> | undefined;
  /** Returns the unsubscriber. A `spawn` or `chunk` handler is also called for what is already there. */
  on<K extends keyof Signals<unknown>>(name: K, handler: (...args: Signals<ClientEntity<G>>[K]) => void): () => void;
  /** Returns the unsubscriber. Events that came before the first handler are given to it now. */
  onEvent<K extends keyof PartOf<G, "events"> & string>(
    name: K,
    handler: (payload: ReadAll<PartOf<G, "events">[K]>) => void,
  ): () => void;
  /** Runs a command exactly once. When it resolves, the entities and the world already show its effects. */
  call<K extends keyof PartOf<G, "commands"> & string>(
    name: K,
    ...args: Rest<Part<PartOf<G, "commands">[K], "args">>
  ): Promise<Returned<PartOf<G, "commands">[K]>>;
  /** Merges into the input, which holds until it is changed. A trigger set to true is one press. */
  setInput(values: Partial<AcceptedAll<PartOf<G, "input">>>): void;
  /** An entity's numbers for drawing now: predicted for the avatar, what it steers and what has a `motion`, and interpolated for the rest. */
  pose<E extends Ref>(entity: E): Pose<E>;
  /** Gives up the seat. It resolves when the room has ended the seat, or after 5 s if the room does not answer. */
  leave(): Promise<void>;
}
