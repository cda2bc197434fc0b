// How two versions of a game relate: what stored state needs no migration (ST6), and which clients still work (ST7).
import { isValues, type Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { byName, findUnknownKind, isPublic, type NamedSpec, type Schema, type Spec, unknownKind } from "./spec.ts";
import { checkMap, checkValue, defaultOf, isRequired, mapFields } from "./values.ts";

/** Whether every value of `from` is also a value of `to`. Members that `to` adds to a struct take their defaults. */
export function widens(from: Spec, to: Spec): boolean {
  if (to.kind === "optional") return widens(from.kind === "optional" ? from.of : from, to.of);
  switch (from.kind) {
    case "int":
    case "fixed": {
      const ranged = to.kind === "fixed" || (to.kind === "int" && from.kind === "int");
      return to.kind === "float" || (ranged && to.min <= boundOf(from, "min") && to.max >= boundOf(from, "max"));
    }
    case "string":
    case "bytes":
      return to.kind === from.kind && to.max >= from.max;
    case "enum":
      return to.kind === "enum" && from.values.every((value) => to.values.includes(value));
    case "ref":
      return to.kind === "ref" && to.type === from.type;
    case "list":
    case "map":
      return to.kind === from.kind && to.max >= from.max && widens(from.of, to.of);
    case "struct":
      return to.kind === "struct" && narrowed(from.fields, to.fields) === undefined;
    case "bool":
    case "trigger":
    case "float":
    case "angle":
    case "uuid":
      return to.kind === from.kind;
    case "optional":
      return false;
    default:
      return unknownKind(from);
  }
}

/** An open side counts as ±2³¹, so that a finer step widens. Each stored value is still checked on loading. */
function boundOf(spec: Spec & { min: number; max: number }, side: "min" | "max"): number {
  const open = spec.kind === "fixed" ? spec.step * 2 ** 52 : Number.MAX_SAFE_INTEGER;
  return Math.abs(spec[side]) < open ? spec[side] : Math.sign(spec[side]) * 2 ** 31;
}

/** The first of the old fields that is gone, retyped or narrower among the new. */
function narrowed(from: readonly NamedSpec[], to: readonly NamedSpec[]): NamedSpec | undefined {
  return from.find((field) => {
    const next = byName(to, field.name);
    return !next || !widens(field, next);
  });
}

/** An old value as the new spec holds it, by name: new members take their defaults, and unknown ones are dropped. */
export function carryValue(spec: Spec, value: unknown, path: string): unknown {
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
      return checkValue(spec, value, path);
    case "optional":
      return value === undefined || value === null ? undefined : carryValue(spec.of, value, path);
    case "struct":
      return isValues(value) ? carryFields(spec.fields, value, path) : checkValue(spec, value, path);
    case "list":
      if (!Array.isArray(value) || value.length > spec.max) return checkValue(spec, value, path);
      return Object.freeze(value.map((item, index) => carryValue(spec.of, item, `${path}[${index}]`)));
    case "map":
      return checkMap(spec, value, path, carryValue);
    default:
      return unknownKind(spec);
  }
}

export function carryFields(fields: readonly NamedSpec[], values: Values, path: string): Values {
  return mapFields(fields, (field) =>
    field.name in values ? carryValue(field, values[field.name], `${path}.${field.name}`) : defaultOf(field),
  );
}

/** The same for only the fields that `values` has, so that the caller can give the rest their first values. */
export function carryGiven(fields: readonly NamedSpec[], values: Values, path: string): Values {
  return carryFields(
    fields.filter(({ name }) => name in values),
    values,
    path,
  );
}

/** Settings, join arguments or input by name. One that its field can no longer hold becomes the default. */
export function carryOrDefault(fields: readonly NamedSpec[], values: Values): Values {
  return mapFields(fields, (field) => {
    try {
      return field.name in values ? carryValue(field, values[field.name], field.name) : defaultOf(field);
    } catch {
      return defaultOf(field);
    }
  });
}

/** Throws `schema_mismatch` if a room's schema has a field of a kind that this Edgeroom does not know. */
export function checkKinds({ entities, events, input, commands }: Schema): void {
  const records = [...entities, ...events, { name: "input", fields: input }];
  for (const { name, args, returns } of commands) {
    records.push({ name, fields: returns ? [...args, { ...returns, name: "result" }] : args });
  }
  const unknown = findUnknownKind(records);
  if (unknown) throw mismatch(`${unknown.path}, which is of the unknown kind ${show(unknown.spec.kind)}`);
}

/** Throws `schema_mismatch`, naming the field, unless a client built on `own` can play in a room that has `room`. */
export function checkCompatible(own: Schema, room: Schema): void {
  if (own.name !== room.name) throw mismatch(`the game, which is ${room.name} and not ${own.name}`);
  checkKinds(room);
  for (const part of ["entities", "events"] as const) {
    for (const { name, fields } of own[part]) {
      const theirs = byName(room[part], name);
      if (!theirs) throw mismatch(name);
      checkReceived(fields, theirs.fields, name);
    }
  }
  checkSent(own.input, room.input, "input");
  for (const { name, args, returns } of own.commands) {
    const theirs = byName(room.commands, name);
    if (!theirs) throw mismatch(`the command ${name}`);
    checkSent(args, theirs.args, name);
    const added = theirs.args.find((arg) => isRequired(arg) && !byName(args, arg.name));
    if (added) throw mismatch(`${name}.${added.name}`);
    if (returns && !(theirs.returns && readable(returns, theirs.returns))) throw mismatch(`the result of ${name}`);
  }
}

function checkReceived(own: readonly NamedSpec[], room: readonly NamedSpec[], path: string): void {
  for (const field of own) {
    const theirs = byName(room, field.name);
    if (!theirs || !readable(field, theirs) || (isPublic(field) && !isPublic(theirs)))
      throw mismatch(`${path}.${field.name}`);
  }
}

function checkSent(own: readonly NamedSpec[], room: readonly NamedSpec[], path: string): void {
  const field = narrowed(own, room);
  if (field) throw mismatch(`${path}.${field.name}`);
}

/** Whether what the room sends has the type that the client expects. Ranges, steps and an enum's names may differ. */
function readable(own: Spec, room: Spec): boolean {
  switch (own.kind) {
    case "bool":
    case "trigger":
    case "angle":
    case "string":
    case "bytes":
    case "enum":
    case "uuid":
      return room.kind === own.kind;
    case "int":
    case "fixed":
    case "float":
      return room.kind === "int" || room.kind === "fixed" || room.kind === "float";
    case "ref":
      return room.kind === "ref" && room.type === own.type;
    case "optional":
      return readable(own.of, room.kind === "optional" ? room.of : room);
    case "list":
    case "map":
      return room.kind === own.kind && readable(own.of, room.of);
    case "struct":
      return own.fields.every((field) => {
        const theirs = room.kind === "struct" ? byName(room.fields, field.name) : undefined;
        return theirs !== undefined && readable(field, theirs);
      });
    default:
      return unknownKind(own);
  }
}

function mismatch(what: string): RoomError {
  return new RoomError("schema_mismatch", `This client and the room differ on ${what}. Update the client.`);
}
