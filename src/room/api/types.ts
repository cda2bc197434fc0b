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

/** A seated player. */
export interface Player<G extends Game = Game> {
  readonly id: string;
  readonly name: string;
  /** What the token, or `authenticate`, said of this player. */
  readonly claims: Readonly<Record<string, unknown>>;
  readonly args: ReadAll<PartOf<G, "joinArgs">>;
  /** False during the grace period after a dropped connection. */
  readonly connected: boolean;
  readonly input: Input<G>;
  /** The room that has yet to answer a `transfer`. Meanwhile the player has no avatar, input or commands here. */
  readonly travellingTo: string | undefined;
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

interface MailOptions<G extends Game> {
  carry?: readonly Ref[];
  /** These count only if the letter creates its room. */
  settings?: Partial<AcceptedAll<PartOf<G, "settings">>>;
}

/** Rows under string keys, kept on disk and never sent. They commit with the tick and roll back with the handler. */
export interface Table<F = Fields> {
  /** A frozen row. */
  get(key: string): ReadAll<F> | undefined;
  /** Merges into the row, or into the defaults if there is none. */
  set(key: string, values: Partial<AcceptedAll<F>>): void;
  /** Returns whether the row was there. */
  delete(key: string): boolean;
  /** A page of rows, in order of key or of an indexed field. */
  list(query?: {
    /** Only the keys that start with this. */
    prefix?: string;
    /** Rows that are equal in this field are in order of key. */
    by?: KeysWith<F, { index: true }> & string;
    /** Reverses the whole order. */
    descending?: boolean;
    /** The last pair of the page before. */
    after?: readonly [key: string, row: ReadAll<F>];
    /** 100, and at most 1,000. */
    limit?: number;
  }): [key: string, row: ReadAll<F>][];
}

/** A room as its rules see it. `M` is its memory, `A` and `T` are the arguments of its actions and tasks, and `B` is its tables. */
export interface Room<G extends Game = Game, M = unknown, A = unknown, T = unknown, B = unknown>
  extends SharedRoom<G, Player<G>> {
  readonly name: string;
  /** Drawn when the room is created or restored. */
  readonly instance: string;
  /** Counts the boots of this instance. */
  readonly epoch: number;
  readonly settings: ReadAll<PartOf<G, "settings">>;
  /** Scratch that is lost at hibernation and never rolled back. Refill it in `onBoot`. */
  readonly memory: M;
  readonly tables: { readonly [K in keyof B]: Table<B[K]> };
  /** Everyone seated, in order of joining. */
  readonly players: Player<G>[];
  /** Stands still while the room rests. */
  readonly tick: number;
  /** Unix milliseconds, the same throughout a tick. */
  readonly now: number;
  player(id: string | null | undefined): Player<G> | undefined;
  /** In [0, 1). Players cannot predict it. */
  random(): number;
  /** Runs a function whole or not at all: if it throws, all that it changed is undone, and the error is thrown on. */
  atomic<V>(change: () => V): V;
  /** A plain copy of an entity's fields, which `spawn` takes. */
  fields<K extends TypeName<G>>(entity: Ref<K>): Writable<FieldsOf<G, K>>;

  /** Moves an entity durably, and has clients snap to the new place. */
  teleport(entity: Ref, to: Point): void;
  /** Stores an entity as it is, and has clients snap to it: for a respawn or a change of form. */
  reset(entity: Ref): void;
  /** Keeps an entity at an offset from another, which turns with the parent's `yaw`. Writes to its position are then ignored. */
  attach(child: Ref, parent: Ref, offset?: Point): void;
  /** Leaves it where it is. Destroying or sending away its parent does the same. */
  detach(child: Ref): void;
  setOwner(entity: Ref, owner: Player<G> | string | null): void;
  /** With null, the entity follows its owner's team. */
  setTeam(entity: Ref, team: string | null): void;
  /** An entity's numbers as the player saw them when sending the input or command in hand. Undefined across a reset. */
  rewind<E extends Ref>(player: Player<G>, entity: E): Pose<E> | undefined;

  /** Stores a timer that runs an action, and returns its id. */
  schedule<K extends Names<A>>(delayMs: number, action: K, ...args: ArgsFor<A, K>): number;
  /** Returns whether the timer was still waiting. */
  unschedule(id: number): boolean;
  /** Starts a task after this tick's commit, and returns its id. */
  startTask<K extends Names<T>>(name: K, ...args: ArgsFor<T, K>): string;

  /** Sends a message to a room, which runs it exactly once. What is carried leaves now, and comes back if it is refused. */
  send<K extends keyof MessagesOf<G> & string>(
    to: string,
    name: K,
    args: Given<MessagesOf<G>[K]>,
    options?: MailOptions<G>,
  ): void;
  /** Moves a player to a room, with the avatar and whatever is carried. The client follows by itself. */
  transfer(
    player: Player<G> | string,
    to: string,
    options?: MailOptions<G> & { args?: Partial<AcceptedAll<PartOf<G, "joinArgs">>> },
  ): void;

  /** Changes what the directory says of this room. */
  setListing(listing: { open?: boolean; tags?: Record<string, string> }): void;
  /** Ends a seat at the end of this tick. */
  kick(player: Player<G> | string, reason?: string): void;
  /** Ends the room, and frees its storage once its tasks have finished. */
  close(reason?: string): void;
}
