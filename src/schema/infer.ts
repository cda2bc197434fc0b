// The types that follow from a game's definition. Nothing here exists at run time.
import type { Material, MaterialOptions } from "../voxel/types.ts";
import type { NamedSpec, RecordSpec, Ref, Schema, Spec } from "./spec.ts";

/** A field, made by `t`. `$type` only carries types. */
export interface Field<V = unknown, O = unknown> {
  readonly spec: Spec;
  readonly $type?: { value: V; options: O };
}
export type Fields = Record<string, Field>;

/** What `defineGame` is given. */
export interface Definition {
  /** Names the game, so that a client of another game is refused. */
  name: string;
  /** The fields of each type of entity. */
  entities: Record<string, Fields>;
  /** The entity type that players steer. */
  avatar?: string;
  /** What a client holds until it changes it, such as a stick's direction. `move` is given it in each tick. */
  input?: Fields;
  /** What a client may ask the room to do, with the arguments and the result of each. A call runs exactly once. */
  commands?: Record<string, { args?: Fields; returns?: Field }>;
  /** What the room can tell its clients with `emit`, and the fields of each. */
  events?: Record<string, Fields>;
  /** What its rooms can tell each other with `send`, and the fields of each. */
  messages?: Record<string, Fields>;
  /** What the cells of its voxel world can be made of, beside air. */
  materials?: Record<string, MaterialOptions>;
  /** What a room is created with. */
  settings?: Fields;
  /** What a player joins with. */
  joinArgs?: Fields;
}

/** A game, as `defineGame` returns it. The room and its clients import the same one. */
export interface Game<D extends Definition = Definition> {
  /** The name in its definition. */
  readonly name: string;
  /** Only carries types. */
  readonly $definition?: D;
  /** The checked definition, for Edgeroom's own use. */
  readonly $: {
    readonly schema: Schema;
    readonly avatar: string | undefined;
    readonly messages: readonly RecordSpec[];
    readonly materials: readonly Material[];
    readonly settings: readonly NamedSpec[];
    readonly joinArgs: readonly NamedSpec[];
  };
}

/** What a hook returns. Plain `void` would let an async function through, and plain `undefined` refuse a void one. */
// biome-ignore lint/suspicious/noConfusingVoidType: the union is the point
export type Nothing = void | undefined;

type Flat<T> = { [K in keyof T]: T[K] } & {};
export type None = Record<never, never>;

export type Read<F> = F extends Field<infer V> ? V : undefined;
export type OptionsOf<F> = F extends Field<unknown, infer O> ? O : never;
export type ReadAll<F> = { readonly [K in keyof F]: Read<F[K]> };

/** What may be given for a value: itself, with a plain object in place of any map. */
export type Accepted<V> = V extends Ref | Uint8Array
  ? V
  : V extends ReadonlyMap<string, infer Item>
    ? ReadonlyMap<string, Accepted<Item>> | { readonly [key: string]: Accepted<Item> }
    : V extends object
      ? { readonly [K in keyof V]: Accepted<V[K]> }
      : V;
export type AcceptedAll<F> = { readonly [K in keyof F]: Accepted<Read<F[K]>> };

export type KeysWith<F, O> = { [K in keyof F]: OptionsOf<F[K]> extends O ? K : never }[keyof F];
type OptionalKeys<F> = { [K in keyof F]: undefined extends Read<F[K]> ? K : never }[keyof F];
type Omissible<F> = KeysWith<F, { default: unknown }> | OptionalKeys<F>;

/** A struct's value. Its optional members may be left out. */
export type Struct<F> = Flat<Omit<ReadAll<F>, OptionalKeys<F>> & Partial<ReadAll<F>>>;

/** Values to pass: those that are optional or have a default may be left out. */
export type Given<F> = Flat<Omit<AcceptedAll<F>, Omissible<F>> & Partial<AcceptedAll<F>>>;

/** The last parameter of a call, which may be left out when all of its values may. */
export type Rest<F> = None extends Given<F> ? [args?: Given<F>] : [args: Given<F>];

export type Part<T, K extends string> = T extends { [P in K]: infer V }
  ? V
  : K extends keyof T
    ? NonNullable<T[K]>
    : None;
export type PartOf<G extends Game, K extends keyof Definition> = Part<NonNullable<G["$definition"]>, K>;

export type TypeName<G extends Game> = keyof PartOf<G, "entities"> & string;
export type MaterialName<G extends Game> = keyof PartOf<G, "materials"> & string;
export type AvatarName<G extends Game> =
  NonNullable<G["$definition"]> extends { avatar: infer A } ? A & TypeName<G> : TypeName<G>;
export type FieldsOf<G extends Game, T> = PartOf<G, "entities">[T & TypeName<G>];
export type Input<G extends Game> = ReadAll<PartOf<G, "input">>;
export type Returned<C> = C extends { returns: infer F } ? Read<F> : undefined;

/** What every entity has, in the room and on clients. */
export interface EntityBase<T extends string> extends Ref<T> {
  /** False once it is destroyed, or on a client once it has despawned. */
  readonly alive: boolean;
  /** The id of the player who owns it, who need not be seated. */
  readonly ownerId: string | null;
  /** Its own team, or else its owner's. */
  readonly team: string | null;
}

export type Writable<F> = { -readonly [K in keyof F]: Read<F[K]> };
type Owned<F> = {
  -readonly [K in keyof F]: Read<F[K]> extends ReadonlyMap<string, infer Item> ? Map<string, Item> : Read<F[K]>;
};
type ServerKeys<F> = KeysWith<F, { visibleTo: "server" }>;
type PrivateKeys<F> = KeysWith<F, { visibleTo: "owner" | "team" }>;

/**
 * An entity in the room. Assign to its fields to change it.
 *
 * @example type Hero = Entity<typeof game, "hero">;
 */
export type Entity<G extends Game = Game, T extends TypeName<G> = TypeName<G>> = T extends unknown
  ? EntityBase<T> & Owned<FieldsOf<G, T>>
  : never;

/** An entity on a client. A field that is visible to the `owner` or the `team` is undefined for anyone else. */
export type ClientEntity<G extends Game = Game, T extends TypeName<G> = TypeName<G>> = T extends unknown
  ? EntityBase<T> & Disclosed<FieldsOf<G, T>>
  : never;
type Disclosed<F> = Flat<ReadAll<Omit<F, ServerKeys<F> | PrivateKeys<F>>> & Partial<ReadAll<Omit<F, ServerKeys<F>>>>>;

/** An entity as `move` has it: only volatile fields are writable, and there are no `server` fields. */
export type Mover<G extends Game, T extends TypeName<G> = AvatarName<G>> = T extends unknown
  ? EntityBase<T> & Movable<FieldsOf<G, T>>
  : never;
/** The same, with only the fields that everyone is sent. */
export type PublicMover<G extends Game, T extends TypeName<G>> = EntityBase<T> &
  Movable<Omit<FieldsOf<G, T>, PrivateKeys<FieldsOf<G, T>>>>;
type Movable<F> = Flat<
  Writable<Omit<Pick<F, KeysWith<F, { volatile: true }>>, ServerKeys<F>>> &
    ReadAll<Omit<F, ServerKeys<F> | KeysWith<F, { volatile: true }>>>
>;

/** An entity's numeric fields. */
export type Pose<E> = E extends unknown
  ? {
      -readonly [K in keyof E as K extends "id" | "generation"
        ? never
        : NonNullable<E[K]> extends number
          ? K
          : never]: E[K];
    }
  : never;

/** Arguments as a handler gets them, with each reference replaced by its live entity, or by `Gone` where it may have none. */
export type Live<G extends Game, F, Gone = never> = { readonly [K in keyof F]: Resolved<G, Read<F[K]>, Gone> };
type Resolved<G extends Game, V, Gone> = V extends null
  ? Gone
  : V extends Ref<infer T>
    ? Entity<G, T & TypeName<G>>
    : V extends Uint8Array
      ? V
      : V extends ReadonlyMap<string, infer Item>
        ? ReadonlyMap<string, Resolved<G, Item, Gone>>
        : V extends object
          ? { readonly [K in keyof V]: Resolved<G, V[K], Gone> }
          : V;

/** A handler for each of a game's commands, which is given a room `R` and a player `P`. */
export type CommandHandlers<G extends Game, R, P, C = PartOf<G, "commands">> = {
  [K in keyof C]: (
    room: R,
    player: P,
    args: Live<G, Part<C[K], "args">>,
  ) => C[K] extends { returns: infer F } ? Accepted<Read<F>> : Nothing;
};

type Reserved = "type" | "id" | "generation" | "alive" | "owner" | "ownerId" | "team" | "toJSON" | `$${string}`;

/** Turns a reserved field name, or a reference to an unknown type, into a compile error. */
export type Checked<E> = {
  [T in keyof E]: {
    [K in keyof E[T]]: K extends Reserved
      ? "This field name is reserved"
      : Read<E[T][K]> extends Ref<keyof E & string> | null | undefined
        ? unknown
        : Read<E[T][K]> extends Ref | null | undefined
          ? "This refers to a type that the game does not have"
          : unknown;
  };
};
