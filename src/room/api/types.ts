import type {
  AcceptedAll,
  AvatarName,
  Entity,
  Fields,
  FieldsOf,
  Game,
  Given,
  Input,
  KeysWith,
  PartOf,
  Pose,
  ReadAll,
  Rest,
  TypeName,
  Writable,
} from "../../schema/infer.ts";
import type { SharedRoom } from "../../schema/prediction.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Point } from "../../voxel/types.ts";

/** A player who has a seat in the room, whether connected or not. */
export interface Player<G extends Game = Game> {
  /** The id from the player's token, or a guest's id. It is the same in every room. */
  readonly id: string;
  /** The name from the player's token, or else the one that the client asked for. */
  readonly name: string;
  /** What the token, or `authenticate`, said of this player. */
  readonly claims: Readonly<Record<string, unknown>>;
  /** What the player joined with: the game's `joinArgs`. */
  readonly args: ReadAll<PartOf<G, "joinArgs">>;
  /** False during the grace period after a dropped connection. */
  readonly connected: boolean;
  /** The player's input in this tick. */
  readonly input: Input<G>;
  /** The room that has yet to answer a `transfer`. Meanwhile the player has no avatar, input or commands here. */
  readonly travellingTo: string | undefined;
  /** Decides who is sent the fields that are visible to a `team`. The player's entities follow it. */
  team: string | null;
  /** The entity that `move` steers. Undefined once it is destroyed. */
  get avatar(): Entity<G, AvatarName<G>> | undefined;
  set avatar(entity: Entity<G, AvatarName<G>> | null | undefined);
  /** The centre of this player's view. Without one, it is the avatar. */
  get viewAt(): Point | Entity<G> | undefined;
  set viewAt(centre: Point | Entity<G> | null | undefined);
}

/** The fields of each action or task by name, where they are known. */
export type Names<A> = unknown extends A ? string : keyof A & string;
export type ArgsFor<A, K> = unknown extends A ? [args?: object] : Rest<A[K & keyof A]>;

export type MessagesOf<G extends Game> = PartOf<G, "messages">;

/** What can go along with a message or a player. */
interface MailOptions<G extends Game> {
  /** Entities that leave this room now and appear in the other. They come back if it refuses. */
  carry?: readonly Ref[];
  /** The other room's settings, which count only if this creates it. */
  settings?: Partial<AcceptedAll<PartOf<G, "settings">>>;
}

/**
 * Rows under string keys, kept on disk and never sent to clients. They commit with the tick, and roll back with the
 * handler.
 */
export interface Table<F = Fields> {
  /** The row under a key, frozen. Use `set` to change it. */
  get(key: string): ReadAll<F> | undefined;
  /** Changes some fields of a row. In a new row, the other fields take their defaults. */
  set(key: string, values: Partial<AcceptedAll<F>>): void;
  /** Removes a row, and returns whether it was there. */
  delete(key: string): boolean;
  /**
   * A page of rows, in order of key or of an indexed field.
   *
   * @example const best = room.tables.profile.list({ by: "kills", descending: true, limit: 10 });
   */
  list(query?: {
    /** Only the keys that start with this. */
    prefix?: string;
    /** A field with `index: true` to sort by. Rows that are equal in it are in order of key. */
    by?: KeysWith<F, { index: true }> & string;
    /** Reverses the whole order. */
    descending?: boolean;
    /** The last pair of the page before. */
    after?: readonly [key: string, row: ReadAll<F>];
    /** The most rows to give: 100 by default, and at most 1,000. */
    limit?: number;
  }): [key: string, row: ReadAll<F>][];
}

/** A room as its rules see it. `M` is its memory, `A` and `T` are the arguments of its actions and tasks, and `B` is its tables. */
export interface Room<G extends Game = Game, M = unknown, A = unknown, T = unknown, B = unknown>
  extends SharedRoom<G, Player<G>> {
  /** The name in the room's URL. */
  readonly name: string;
  /** Tells this room from any earlier one of the same name. It is drawn when the room is created or restored. */
  readonly instance: string;
  /** Goes up each time that the room is loaded into memory. */
  readonly epoch: number;
  /** What the room was created with. */
  readonly settings: ReadAll<PartOf<G, "settings">>;
  /** What the rules' `memory` returned. It is lost at hibernation and never rolled back, so refill it in `onBoot`. */
  readonly memory: M;
  /** The rules' tables, by name. */
  readonly tables: { readonly [K in keyof B]: Table<B[K]> };
  /** Everyone seated, in order of joining. */
  readonly players: Player<G>[];
  /** The number of this tick. It stands still while the room rests, so measure time with `now`. */
  readonly tick: number;
  /** Unix milliseconds, the same throughout a tick. */
  readonly now: number;
  /** The seated player with this id, such as an entity's `ownerId`. */
  player(id: string | null | undefined): Player<G> | undefined;
  /** A number from 0 up to but not including 1, which players cannot predict. */
  random(): number;
  /**
   * Runs a function whole or not at all: if it throws, all that it changed is undone, and the error is thrown on. It is
   * for `onTick` and the other hooks that do not roll back. All that it writes is stored at once, volatile fields too.
   */
  atomic<V>(change: () => V): V;
  /** A plain copy of an entity's fields, which `spawn` takes. */
  fields<K extends TypeName<G>>(entity: Ref<K>): Writable<FieldsOf<G, K>>;

  /** Moves an entity and stores its new place at once. Clients snap to it, and do not draw it sliding there. */
  teleport(entity: Ref, to: Point): void;
  /** Stores an entity as it is, and has clients snap to it: for a respawn or a change of form. */
  reset(entity: Ref): void;
  /** Keeps an entity at an offset from another, which turns with the parent's `yaw`. Writes to its position are then ignored. */
  attach(child: Ref, parent: Ref, offset?: Point): void;
  /** Ends an attachment, and leaves the entity where it is. Destroying or sending away its parent does the same. */
  detach(child: Ref): void;
  /** Gives an entity to a player, or with null to nobody. Ownership is by id, and outlasts the player's seat. */
  setOwner(entity: Ref, owner: Player<G> | string | null): void;
  /** Gives an entity a team of its own. With null, it follows its owner's team. */
  setTeam(entity: Ref, team: string | null): void;
  /**
   * Lag compensation: where the player saw this entity when they acted. Undefined if it has been destroyed, reset or
   * teleported since.
   *
   * @example
   * const seen = room.rewind(player, target);
   * if (seen && Math.hypot(seen.x - aim.x, seen.z - aim.z) < 1) target.hp -= 10;
   */
  rewind<E extends Ref>(player: Player<G>, entity: E): Pose<E> | undefined;

  /**
   * Runs one of the rules' actions after a delay, even if the room sleeps or restarts meanwhile. Returns the timer's
   * id.
   *
   * @example room.schedule(60_000, "ripen", { plot });
   */
  schedule<K extends Names<A>>(delayMs: number, action: K, ...args: ArgsFor<A, K>): number;
  /** Cancels a timer, and returns whether it was still waiting. */
  unschedule(id: number): boolean;
  /** Starts one of the rules' tasks after this tick's commit, and returns its id. */
  startTask<K extends Names<T>>(name: K, ...args: ArgsFor<T, K>): string;

  /**
   * Sends a message to another room, which runs it exactly once.
   *
   * @example room.send("town", "score", { points: 1 });
   */
  send<K extends keyof MessagesOf<G> & string>(
    to: string,
    name: K,
    args: Given<MessagesOf<G>[K]>,
    options?: MailOptions<G>,
  ): void;
  /**
   * Moves a player to another room, with the avatar and whatever is carried. The client follows by itself. `args` are
   * the join arguments there.
   *
   * @example room.transfer(player, "dungeon-7", { carry: room.owned(player.id, "sword") });
   */
  transfer(
    player: Player<G> | string,
    to: string,
    options?: MailOptions<G> & { args?: Partial<AcceptedAll<PartOf<G, "joinArgs">>> },
  ): void;

  /**
   * Changes what the directory says of this room. A room that was made by its URL is not listed until this is called.
   */
  setListing(listing: { open?: boolean; tags?: Record<string, string> }): void;
  /** Ends a player's seat at the end of this tick. The client is told the reason. */
  kick(player: Player<G> | string, reason?: string): void;
  /** Ends the room, and frees its storage once its tasks have finished. */
  close(reason?: string): void;
}
