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

/** The options of `join` and `joinOrCreate`. */
export interface JoinOptions<G extends Game = Game> {
  /** The player's name, of up to 64 characters. A token's name wins. */
  name?: string;
  /** Admits a player who is no guest. A function is asked at each connect, with the room's name, so it can hand out a fresh token. */
  token?: string | ((roomName: string) => string | Promise<string>);
  /** The secret that makes a guest the same player. By default it is random, and a browser keeps it for the tab. */
  guestKey?: string;
  /** The game's `joinArgs`, which the rules read as `player.args`. */
  args?: Partial<AcceptedAll<PartOf<G, "joinArgs">>>;
  /** The game's `settings`. They count only when this join creates the room. */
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
  /** The room's name. It changes when the player travels. */
  readonly name: string;
  /** The id from the token, or `guest:` and a hash of the guest key. Compare an entity's `ownerId` with it. */
  readonly playerId: string;
  /** The secret that makes this guest the same player in a later join. Undefined for a player with a token. */
  readonly guestKey: string | undefined;
  /** The entity that the rules have given this player, if any. */
  readonly avatar: ClientEntity<G, AvatarName<G>> | undefined;
  /** How often the room had been loaded into memory, as of the last frame. */
  readonly epoch: number;
  /** The tick of the last frame. It may go back after a crash. */
  readonly tick: number;
  /** The room's clock, in Unix milliseconds. */
  readonly now: number;
  /** The voxels that this player has been sent. The other chunks are `loading`. */
  readonly world: ReadonlyWorld<MaterialName<G>>;
  /** It is `"reconnecting"` until the view is whole again. `"closed"` is final. */
  readonly status: Status;
  /** Bytes, the round trip, snapshots, corrections and dropped packets, since the join. */
  readonly stats: Readonly<Stats>;

  /** The entities of a type that this player sees, in a new array. An entity stays the same object for its whole life. */
  all<K extends TypeName<G>>(type: K): ClientEntity<G, K>[];
  /** The first of `all(type)`, for a type of which the room has only one. */
  first<K extends TypeName<G>>(type: K): ClientEntity<G, K> | undefined;
  /** The entity that a reference names. Undefined for null, and for one that is gone or out of view. */
  get<K extends TypeName<G>>(ref: Ref<K> | null | undefined): ClientEntity<G, K> | undefined;
  /**
   * Adds a callback, and returns the function that removes it. A `spawn` or `chunk` handler is also called for what is
   * already there.
   *
   * @example
   * room.on("despawn", (entity) => meshes.get(entity)?.removeFromParent());
   */
  on<K extends keyof Signals<unknown>>(name: K, handler: (...args: Signals<ClientEntity<G>>[K]) => void): () => void;
  /** Handles an event, and returns the function that stops that. The first handler also gets those that came before it. */
  onEvent<K extends keyof PartOf<G, "events"> & string>(
    name: K,
    handler: (payload: ReadAll<PartOf<G, "events">[K]>) => void,
  ): () => void;
  /**
   * Runs a command exactly once. When it resolves, the entities and the world already show its effects. A refusal rejects
   * with a `RoomError`.
   *
   * @example
   * const gold = await room.call("take", { coin });
   */
  call<K extends keyof PartOf<G, "commands"> & string>(
    name: K,
    ...args: Rest<Part<PartOf<G, "commands">[K], "args">>
  ): Promise<Returned<PartOf<G, "commands">[K]>>;
  /** Merges into the input, which holds until it is changed. A trigger set to true is one press. */
  setInput(values: Partial<AcceptedAll<PartOf<G, "input">>>): void;
  /**
   * An entity's numbers for drawing now. They are predicted for the avatar, what it steers and what has a `motion`, and
   * interpolated for the rest.
   *
   * @example
   * const { x, y, z } = room.pose(hero);
   */
  pose<E extends Ref>(entity: E): Pose<E>;
  /** Gives up the seat. It resolves when the room has ended the seat, or after 5 s if the room does not answer. */
  leave(): Promise<void>;
}
