// A game's definition as plain data: what the core works from, what a room stores and what it sends to its clients.
import { show } from "../base/errors.ts";

/** Who is sent a field of an entity. `team` includes the owner, and `server` is nobody. */
export type Visibility = "everyone" | "team" | "owner" | "server";

export type Shape =
  | { kind: "bool" | "trigger" | "float" | "uuid" }
  | { kind: "int"; min: number; max: number }
  | { kind: "fixed"; step: number; min: number; max: number }
  | { kind: "angle"; bits: number }
  | { kind: "string" | "bytes"; max: number }
  | { kind: "enum"; values: readonly string[] }
  | { kind: "ref"; type: string }
  | { kind: "list"; of: Spec; max: number }
  | { kind: "map"; of: Spec; max: number }
  | { kind: "struct"; fields: readonly NamedSpec[] }
  | { kind: "optional"; of: Spec };

export type Spec = Shape & {
  /** With its maps flattened, since a spec is plain data. */
  default?: unknown;
  visibleTo?: Visibility;
  volatile?: boolean;
  position?: boolean;
  index?: boolean;
};
export type NamedSpec = Spec & { name: string };

/** An entity type, or an event. */
export interface RecordSpec {
  name: string;
  fields: readonly NamedSpec[];
}

export interface CommandSpec {
  name: string;
  args: readonly NamedSpec[];
  returns?: Spec | null;
}

/** What a client is told on joining. It has no `server` fields. */
export interface Schema {
  name: string;
  entities: readonly RecordSpec[];
  input: readonly NamedSpec[];
  commands: readonly CommandSpec[];
  events: readonly RecordSpec[];
}

/** Names one entity, and never a later one that takes its id. An entity is itself a reference. `get` resolves one. */
export interface Ref<T extends string = string> {
  /** The name of the entity's type. */
  readonly type: T;
  /** Its slot in the room, which is used again after the entity is destroyed. */
  readonly id: number;
  /** Counts the entities that have had this id. */
  readonly generation: number;
}

/** Ends a `switch` over field kinds, so that adding a kind does not compile until each of them handles it. */
export function unknownKind(spec: never): never {
  throw new TypeError(`There is no field kind ${show(Reflect.get(spec, "kind"))}.`);
}

/** The fields directly inside a field, each with what its name adds to a path. Undefined for an unknown kind. */
function innerFields(spec: Spec): [suffix: string, spec: Spec][] | undefined {
  switch (spec.kind) {
    case "bool":
    case "trigger":
    case "int":
    case "fixed":
    case "float":
    case "angle":
    case "string":
    case "bytes":
    case "enum":
    case "uuid":
    case "ref":
      return [];
    case "list":
    case "map":
    case "optional":
      return [["", spec.of]];
    case "struct":
      return spec.fields.map((field) => [`.${field.name}`, field]);
    default:
      spec satisfies never;
      return undefined;
  }
}

/** Goes through a field and all that is inside it. It also yields a field of a kind from some later Edgeroom. */
export function* walkSpec(spec: Spec, path: string, depth = 1): Generator<NestedSpec> {
  const inner = innerFields(spec);
  yield { spec, path, depth, known: inner !== undefined };
  for (const [suffix, field] of inner ?? []) yield* walkSpec(field, path + suffix, depth + 1);
}

/** Whether a field is of one of these kinds, or has one inside it. */
export function holdsKind(field: Spec, ...kinds: Spec["kind"][]): boolean {
  for (const { spec } of walkSpec(field, "")) if (kinds.includes(spec.kind)) return true;
  return false;
}

/** The first field in some records, at any depth, whose kind comes from a later Edgeroom. */
export function findUnknownKind(records: readonly RecordSpec[]): NestedSpec | undefined {
  return records
    .flatMap(({ name, fields }) => [...walkSpec({ kind: "struct", fields }, name)])
    .find(({ known }) => !known);
}

interface NestedSpec {
  spec: Spec;
  path: string;
  depth: number;
  known: boolean;
}

/** Whether everyone who sees an entity is sent this field of it. */
export function isPublic({ visibleTo = "everyone" }: Spec): boolean {
  return visibleTo === "everyone";
}

export function byName<T extends { name: string }>(items: readonly T[], name: unknown): T | undefined {
  return items.find((item) => item.name === name);
}

/**
 * The schema without what only the room may know: `server` fields, and the defaults of entity fields. Fields with maps
 * come last, so that the numbers have the same places for a client that is not shown maps.
 */
export function publicSchema(schema: Schema): Schema {
  const entities = schema.entities.map(({ name, fields }) => ({
    name,
    fields: fields
      .filter((field) => field.visibleTo !== "server")
      .map(({ default: _, ...field }) => field)
      .sort((a, b) => Number(holdsKind(a, "map")) - Number(holdsKind(b, "map"))),
  }));
  return { ...schema, entities };
}
