// A game's definition as plain data: what the core works from, what a room stores and what it sends to its clients.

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
  | { kind: "struct"; fields: readonly NamedSpec[] }
  | { kind: "optional"; of: Spec };

export type Spec = Shape & { default?: unknown; visibleTo?: Visibility; volatile?: boolean; position?: boolean };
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

/** A reference to one life of one entity. `get` resolves it. */
export interface Ref<T extends string = string> {
  readonly type: T;
  readonly id: number;
  readonly generation: number;
}

export function byName<T extends { name: string }>(items: readonly T[], name: unknown): T | undefined {
  return items.find((item) => item.name === name);
}

/** The schema without what only the room may know: `server` fields, and the defaults of entity fields. */
export function publicSchema(schema: Schema): Schema {
  const entities = schema.entities.map(({ name, fields }) => ({
    name,
    fields: fields.filter((field) => field.visibleTo !== "server").map(({ default: _, ...field }) => field),
  }));
  return { ...schema, entities };
}
