import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { isCount, isValues, type Values } from "../base/data.ts";
import { messageOf, RoomError, show } from "../base/errors.ts";
import type { Accepted, Field, Fields, None, OptionsOf, Read, Struct } from "./infer.ts";
import { flattenMaps } from "./maps.ts";
import type { NamedSpec, Ref, Shape, Spec, Visibility } from "./spec.ts";
import { checkValue } from "./values.ts";

interface Options<V> {
  /** The value when none is given. */
  default?: Accepted<V>;
  /** Who is sent this field of an entity. Everyone who sees the entity, by default. */
  visibleTo?: Visibility;
  /** Stored every 5 s and not at every change, so a crash may lose the latest value. For what changes in most ticks. */
  volatile?: boolean;
  /** For a field of a table: lets `list` sort by it. */
  index?: boolean;
}
type Range = {
  /** The least value that it may hold. */
  min?: number;
  /** The greatest value that it may hold. */
  max?: number;
};
type Length = {
  /** The most characters, bytes, items or keys that it may hold. */
  max?: number;
};
type Moving<V> = Field<V, { volatile: true }>;

const VISIBILITIES: readonly unknown[] = ["everyone", "team", "owner", "server"];
const SAFE = Number.MAX_SAFE_INTEGER;

/** Refuses a definition unless `condition` holds. */
export function demand(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new RoomError("invalid_definition", problem);
}

/** Refuses options that are not an object, or that have a key which is not known, such as a misspelt one. */
export function demandKeys(options: unknown, known: readonly string[], where: string): asserts options is Values {
  demand(isValues(options), `${where} must be an object, not ${show(options)}.`);
  for (const key of Object.keys(options)) {
    demand(known.includes(key), `${where} has no option ${show(key)}. Its options are ${known.join(", ")}.`);
  }
}

export function specOf(field: unknown, where: string): Spec {
  demand(isField(field), `${where} must be a field such as t.int(), not ${show(field)}.`);
  return field.spec;
}

function isField(value: unknown): value is Field {
  return isValues(value) && isValues(value.spec);
}

export function namedSpecs(fields: unknown, where: string): NamedSpec[] {
  demand(isValues(fields), `${where} must be an object of fields, not ${show(fields)}.`);
  const entries = Object.entries(fields);
  demand(
    entries.length <= CLIENT_LIMITS.fieldsPerType,
    `${where} has more than ${CLIENT_LIMITS.fieldsPerType} fields.`,
  );
  return entries.map(([name, field]) => {
    demand(!name.startsWith("$") && !(name in Object.prototype), `${where}.${name} has a reserved name.`);
    return { name, ...specOf(field, `${where}.${name}`) };
  });
}

function make(shape: Shape, options: Options<unknown> = {}, own: string[] = []): { spec: Spec } {
  const where = `t.${shape.kind}()`;
  demandKeys(options, [...own, "default", "visibleTo", "volatile", "index"], where);
  const { visibleTo, volatile, index, default: initial }: Options<unknown> = options;
  demand(
    visibleTo === undefined || VISIBILITIES.includes(visibleTo),
    `${where} cannot be visibleTo ${show(visibleTo)}.`,
  );
  const spec: Spec = {
    ...shape,
    ...(visibleTo && { visibleTo }),
    ...(volatile && { volatile: true }),
    ...(index && { index: true }),
  };
  try {
    if (initial !== undefined) spec.default = flattenMaps(checkValue(spec, initial, `The default of ${where}`));
  } catch (error) {
    demand(false, messageOf(error));
  }
  return { spec };
}

function inner(spec: Spec, where: string): Spec {
  demand(
    !spec.visibleTo && !spec.volatile && !spec.index,
    `Inside ${where}, a field takes no visibleTo or volatile, and no index: set them outside.`,
  );
  demand(spec.kind !== "trigger", `t.trigger() cannot be inside ${where}.`);
  return spec;
}

function length(options: Length | undefined, fallback: number, maker: string): number {
  const max = options?.max ?? fallback;
  demand(
    isCount(max) && max <= CLIENT_LIMITS.valueLength,
    `The max of ${maker} must be from 0 to ${CLIENT_LIMITS.valueLength}.`,
  );
  return max;
}

function fixed(options: Options<number> & Range & { step?: number } = {}): { spec: Spec } {
  const { step = 1 / 64 } = options;
  demand(
    Number.isFinite(step) && step >= 1e-12 && step <= 1e12,
    `The step of t.fixed() must be from 1e-12 to 1e12, not ${show(step)}.`,
  );
  const reach = step * 2 ** 52;
  const { min = -reach, max = reach } = options;
  demand(-reach <= min && min <= max && max <= reach, `t.fixed() needs min ≤ max, both within ±${reach} at this step.`);
  return make({ kind: "fixed", step, min, max }, options, ["step", "min", "max"]);
}

function position(options: { step?: number } = {}): Record<"x" | "y" | "z", Moving<number>> {
  demandKeys(options, ["step"], "t.position()");
  const { spec } = fixed({ ...options, min: -CLIENT_LIMITS.coordinate, max: CLIENT_LIMITS.coordinate, volatile: true });
  const axis = { spec: { ...spec, position: true } };
  return { x: axis, y: axis, z: axis };
}

/**
 * The field types, for entities, input, commands, events, messages and tables.
 *
 * @example
 * const hero = {
 *   ...t.position(),
 *   hp: t.int({ min: 0, max: 100, default: 100 }),
 *   bag: t.map(t.int(), { visibleTo: "owner" }),
 * };
 */
export const t = {
  /** True or false. The default is false. */
  bool<const O extends Options<boolean> = None>(options?: O): Field<boolean, NoInfer<O>> {
    return make({ kind: "bool" }, options);
  },
  /** Any safe integer, or those from `min` to `max`. */
  int<const O extends Options<number> & Range = None>(options?: O): Field<number, NoInfer<O>> {
    const { min = -SAFE, max = SAFE }: Range = options ?? {};
    demand(Number.isSafeInteger(min) && Number.isSafeInteger(max) && min <= max, "t.int() needs whole min ≤ max.");
    return make({ kind: "int", min, max }, options, ["min", "max"]);
  },
  /** A number that is exact in the room, and rounded to `step` on the wire. The default step is 1/64. */
  fixed<const O extends Options<number> & Range & { step?: number } = None>(options?: O): Field<number, NoInfer<O>> {
    return fixed(options);
  },
  /** Any finite number, sent whole in 8 bytes. */
  float<const O extends Options<number> = None>(options?: O): Field<number, NoInfer<O>> {
    return make({ kind: "float" }, options);
  },
  /** Radians, sent in `bits` bits: 12 by default. Clients see it between −π and π. */
  angle<const O extends Options<number> & { bits?: number } = None>(options?: O): Field<number, NoInfer<O>> {
    const bits = options?.bits ?? 12;
    demand(isCount(bits) && bits >= 2 && bits <= 30, `The bits of t.angle() must be from 2 to 30, not ${show(bits)}.`);
    return make({ kind: "angle", bits }, options, ["bits"]);
  },
  /** Text of at most `max` characters: 1,024 by default. */
  string<const O extends Options<string> & Length = None>(options?: O): Field<string, NoInfer<O>> {
    return make({ kind: "string", max: length(options, 1024, "t.string()") }, options, ["max"]);
  },
  /** At most `max` bytes: 4,096 by default. Reading gives a copy, so change the copy and assign it. */
  bytes<const O extends Options<Uint8Array> & Length = None>(options?: O): Field<Uint8Array, NoInfer<O>> {
    return make({ kind: "bytes", max: length(options, 4096, "t.bytes()") }, options, ["max"]);
  },
  /**
   * One of some names. The first is the default.
   *
   * @example t.enum(["idle", "walking", "dead"])
   */
  enum<const V extends string, const O extends Options<NoInfer<V>> = None>(
    values: readonly V[],
    options?: O,
  ): Field<NoInfer<V>, NoInfer<O>> {
    const named = Array.isArray(values) && values.length > 0 && values.every((value) => typeof value === "string");
    demand(named && new Set(values).size === values.length, "t.enum() needs a list of different names.");
    return make({ kind: "enum", values: [...values] }, options);
  },
  /** A UUID. On an entity, it is a new version 7 one unless the spawn gives another. */
  uuid<const O extends Options<string> = None>(options?: O): Field<string, NoInfer<O>> {
    return make({ kind: "uuid" }, options);
  },
  /** A reference to an entity of a type, or null. As an argument it must be alive, and arrives as the entity. */
  ref<const T extends string, const O extends Options<null> = None>(
    type: T,
    options?: O,
  ): Field<Ref<NoInfer<T>> | null, NoInfer<O>> {
    return make({ kind: "ref", type }, options);
  },
  /**
   * A frozen list of at most `max` values: 256 by default. Assign a new list to change it. Only what differs is sent.
   *
   * @example hero.cards = [...hero.cards, 7];
   */
  list<F extends Field, const O extends Options<readonly Read<F>[]> & Length = None>(
    field: F,
    options?: O,
  ): Field<readonly Read<NoInfer<F>>[], NoInfer<O>> {
    const of = inner(specOf(field, "The item of t.list()"), "t.list()");
    return make({ kind: "list", of, max: length(options, 256, "t.list()") }, options, ["max"]);
  },
  /**
   * Values under at most `max` string keys: 256 by default. As an entity's own field in the room it is a live `Map`.
   * Anywhere else it is read-only. It can be given as a `Map` or a plain object.
   *
   * @example hero.bag.set("bread", 3);
   */
  map<F extends Field, const O extends Options<ReadonlyMap<string, Read<F>>> & Length = None>(
    field: F,
    options?: O,
  ): Field<ReadonlyMap<string, Read<NoInfer<F>>>, NoInfer<O>> {
    const of = inner(specOf(field, "The value of t.map()"), "t.map()");
    return make({ kind: "map", of, max: length(options, 256, "t.map()") }, options, ["max"]);
  },
  /** A frozen object, replaced whole. */
  struct<F extends Fields, const O extends Options<Struct<F>> = None>(
    fields: F,
    options?: O,
  ): Field<Struct<NoInfer<F>>, NoInfer<O>> {
    const specs = namedSpecs(fields, "t.struct()");
    demand(specs.length > 0, "t.struct() needs at least one field.");
    for (const spec of specs) inner(spec, "t.struct()");
    return make({ kind: "struct", fields: specs }, options);
  },
  /** A value or `undefined`. The inner field's options apply to the whole. */
  optional<F extends Field, const O extends Options<Read<F>> = None>(
    field: F,
    options?: O,
  ): Field<NonNullable<Read<NoInfer<F>>> | undefined, NoInfer<O & OptionsOf<F>>> {
    const { visibleTo, volatile, index, default: initial, ...of } = specOf(field, "The value of t.optional()");
    demand(of.kind !== "optional", "t.optional() cannot be inside t.optional().");
    return make(
      { kind: "optional", of: inner(of, "t.optional()") },
      { visibleTo, volatile, index, default: initial, ...options },
    );
  },
  /** A button press, for `input` only. It is true for exactly one step, and no press is lost between two steps. */
  trigger(): Field<boolean, None> {
    return make({ kind: "trigger" });
  },
  /**
   * Volatile `x`, `y` and `z`, which let `near` and `interest` find the entity.
   *
   * @example entities: { coin: { ...t.position(), value: t.int() } }
   */
  position,
  /** Spread this for a position and volatile `vx`, `vy`, `vz`, `yaw` and `grounded`: what `walk` moves. */
  body(options?: {
    step?: number;
  }): Record<"x" | "y" | "z" | "vx" | "vy" | "vz" | "yaw", Moving<number>> & { grounded: Moving<boolean> } {
    const speed = fixed({ volatile: true });
    const yaw = make({ kind: "angle", bits: 12 }, { volatile: true });
    const grounded = make({ kind: "bool" }, { volatile: true });
    return { ...position(options), vx: speed, vy: speed, vz: speed, yaw, grounded };
  },
};
