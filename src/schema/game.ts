import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { isText, isValues, trusted } from "../base/data.ts";
import { show } from "../base/errors.ts";
import { defineMaterials } from "../voxel/materials.ts";
import { demand, demandKeys, namedSpecs, specOf } from "./fields.ts";
import type { Checked, Definition, Game, TypeName } from "./infer.ts";
import { byName, type CommandSpec, type NamedSpec, type RecordSpec, type Spec, walkSpec } from "./spec.ts";

const PARTS = "name entities avatar input commands events messages materials settings joinArgs".split(" ");
const RESERVED = ["type", "id", "generation", "alive", "owner", "ownerId", "team", "toJSON"];

/**
 * Defines what the room and its clients share: entity types, input, commands, events and materials.
 *
 * @example
 * export const game = defineGame({
 *   name: "coins",
 *   entities: { hero: { ...t.position(), gold: t.int() }, coin: t.position() },
 *   avatar: "hero",
 *   commands: { take: { args: { coin: t.ref("coin") } } },
 * });
 */
export function defineGame<const D extends Definition>(
  definition: D & NoInfer<{ entities: Checked<D["entities"]>; avatar?: TypeName<Game<D>> }>,
): Game<D> {
  const given: Definition = definition;
  demandKeys(trusted(given), PARTS, "The game");
  const { name, avatar } = given;
  demand(isText(name, CLIENT_LIMITS.idLength) && name !== "", `The game needs a name, not ${show(name)}.`);
  const types = Object.keys(given.entities ?? {});
  demand(
    types.length <= CLIENT_LIMITS.entityTypes,
    `The game has more than ${CLIENT_LIMITS.entityTypes} entity types.`,
  );
  demand(avatar === undefined || types.includes(avatar), `The avatar ${show(avatar)} is not an entity type.`);
  const schema = {
    name,
    entities: mapNamed(given.entities, "entities", (type, fields) => entityType(type, fields, types)),
    input: messageFields(given.input ?? {}, "input", types, true),
    commands: mapNamed(given.commands ?? {}, "commands", (key, command) => commandSpec(key, command, types)),
    events: records(given.events, "events", types),
  };
  const messages = records(given.messages, "messages", types);
  const materials = defineMaterials(given.materials ?? {});
  const settings = messageFields(given.settings ?? {}, "settings", types);
  const joinArgs = messageFields(given.joinArgs ?? {}, "joinArgs", types);
  return Object.freeze({ name, $: { schema, avatar, messages, materials, settings, joinArgs } });
}

export function demandGame(game: unknown, caller: string): void {
  demand(isValues(game) && isValues(game.$), `${caller} needs a game from defineGame, not ${show(game)}.`);
}

export function mapNamed<T>(parts: unknown, where: string, read: (name: string, part: unknown) => T): T[] {
  demand(isValues(parts), `${where} must be an object, not ${show(parts)}.`);
  return Object.entries(parts).map(([name, part]) => read(name, part));
}

function records(given: unknown, where: string, types: string[]): RecordSpec[] {
  return mapNamed(given ?? {}, where, (name, fields) => ({
    name,
    fields: messageFields(fields, `${where}.${name}`, types),
  }));
}

function entityType(name: string, given: unknown, types: string[]): RecordSpec {
  const fields = namedSpecs(given, name);
  for (const field of fields) {
    demand(!RESERVED.includes(field.name), `${name}.${field.name} has a reserved name.`);
    checkSpec(field, `${name}.${field.name}`, types);
  }
  if (fields.some((field) => field.position)) {
    const kinds = ["x", "y", "z"].map((axis) => byName(fields, axis)?.kind);
    const whole = kinds.every((kind) => kind === "fixed" || kind === "int" || kind === "float");
    demand(whole, `${name} has part of a position. Spread all of t.position().`);
  }
  return { name, fields };
}

/** The fields of anything that is not an entity, where audiences and volatility mean nothing. */
export function messageFields(given: unknown, where: string, types: string[], isInput = false): NamedSpec[] {
  const fields = namedSpecs(given, where);
  for (const field of fields) {
    demand(!field.visibleTo, `${where}.${field.name} cannot have visibleTo, which is for the fields of entities.`);
    if (!(isInput && field.kind === "trigger")) checkSpec(field, `${where}.${field.name}`, types);
  }
  return fields;
}

export function resultSpec(field: unknown, where: string, types: string[]): Spec | undefined {
  if (field === undefined) return undefined;
  const spec = specOf(field, where);
  checkSpec(spec, where, types);
  return spec;
}

function commandSpec(name: string, command: unknown, types: string[]): CommandSpec {
  const where = `commands.${name}`;
  demandKeys(command, ["args", "returns"], where);
  const args = messageFields(command.args ?? {}, `${where}.args`, types);
  return { name, args, returns: resultSpec(command.returns, `${where}.returns`, types) };
}

function checkSpec(field: Spec, where: string, types: string[]): void {
  for (const { spec, path, depth } of walkSpec(field, where)) {
    demand(depth <= CLIENT_LIMITS.fieldDepth, `${path} is nested more than ${CLIENT_LIMITS.fieldDepth} deep.`);
    demand(!spec.index, `${path} cannot have index, which is for the fields of tables.`);
    demand(spec.kind !== "trigger", `${path} is a t.trigger(), which belongs in input.`);
    if (spec.kind === "ref")
      demand(types.includes(spec.type), `${path} refers to the unknown type ${show(spec.type)}.`);
  }
}
