// Checks what `defineRoom` is given, and fills in the defaults. A mistake throws `invalid_definition`.

import { isCount, isText, trusted } from "../../base/data.ts";
import { show } from "../../base/errors.ts";
import { DEFAULT_LIMITS, LIMITS, type Limits } from "../../base/limits.ts";
import { fingerprintOf } from "../../protocol/frames.ts";
import { withoutMaps } from "../../protocol/wire-1/schema.ts";
import { demand, demandKeys, namedSpecs } from "../../schema/fields.ts";
import { mapNamed, messageFields, resultSpec } from "../../schema/game.ts";
import type { Game } from "../../schema/infer.ts";
import { checkFunctions, checkMotion, checkSynchronous } from "../../schema/prediction.ts";
import { type CommandSpec, type NamedSpec, publicSchema, type RecordSpec, type Schema } from "../../schema/spec.ts";
import { checkBounds } from "../../voxel/boxes.ts";
import { type Config, HOOKS, type Hook, type TaskRule } from "../core/config.ts";
import { isRankable } from "../world/tables/ranks.ts";

const OPTIONS = [
  ...["tickRate", "maxPlayers", "graceMs", "idleMs", "autoCreate", "limits", "interest", "visible", "priority"],
  ...["bytesPerSecond", "maxRewindMs", "world", "move", "memory", "commands", "actions", "tasks", "version", "migrate"],
  ...["migrateData", "motion", "history", "tables", "messages", "partial", ...HOOKS],
];

export function configure(game: Game["$"], options: unknown): Config {
  demandKeys(options, OPTIONS, "defineRoom's second argument");
  const schema = publicSchema(game.schema);
  const wires = { "edgeroom.1": offerOf(withoutMaps(schema)), "edgeroom.2": offerOf(schema) };
  const types = schema.entities.map((type) => type.name);
  const tickRate = number(options.tickRate ?? 20, "tickRate", 1, LIMITS.tickRate);
  const interest = options.interest === undefined ? undefined : interestRule(options.interest);
  demand(typeof (options.autoCreate ?? true) === "boolean", "autoCreate must be true or false.");
  demand(typeof (options.partial ?? false) === "boolean", "partial must be true or false.");
  demand(!options.move || game.avatar !== undefined, "move needs a game that names its avatar type.");
  return {
    game,
    ...wires["edgeroom.2"],
    wires,
    tickRate,
    tickMs: 1000 / tickRate,
    maxPlayers: whole(options.maxPlayers ?? 100, "maxPlayers", 1, LIMITS.players),
    graceMs: number(options.graceMs ?? 30_000, "graceMs", 0, LIMITS.delayMs),
    idleMs: number(options.idleMs ?? 1000, "idleMs", 0),
    autoCreate: options.autoCreate !== false,
    bytesPerSecond: number(options.bytesPerSecond ?? 262_144, "bytesPerSecond", 1),
    maxRewindMs: number(options.maxRewindMs ?? 500, "maxRewindMs", 0, LIMITS.rewindMs),
    limits: limits(options.limits ?? {}),
    interest,
    visible: checkFunctions<Hook>(options.visible ?? {}, schema.entities, "visible"),
    priority: priorities(options.priority ?? {}, types),
    world: options.world === undefined ? undefined : worldRule(options.world, interest?.radius),
    move: optionalHook(options.move, "move"),
    motion: checkMotion(game, options.motion ?? {}),
    memory: optionalHook(options.memory, "memory"),
    hooks: Object.fromEntries(HOOKS.map((name) => [name, optionalHook(options[name], name)])),
    commands: commands(options.commands ?? {}, schema.commands, options.partial === true),
    messages: checkFunctions<Hook>(options.messages ?? {}, game.messages, "messages"),
    actions: new Map(mapNamed(options.actions ?? {}, "actions", (name, rule) => [name, action(name, rule, types)])),
    tasks: new Map(mapNamed(options.tasks ?? {}, "tasks", (name, rule) => [name, task(name, rule, types)])),
    tables: tables(options.tables ?? {}, types),
    history: options.history === undefined ? undefined : historyRule(options.history),
    version: whole(options.version ?? 0, "version", 0),
    migrate: optionalHook(options.migrate, "migrate"),
    migrateData: optionalHook(options.migrateData, "migrateData"),
  };
}

function offerOf(schema: Schema) {
  return { schema, fingerprint: fingerprintOf(schema) };
}

function number(value: unknown, where: string, min: number, max = Number.POSITIVE_INFINITY): number {
  const fits = typeof value === "number" && value >= min && value <= max;
  demand(fits, `${where} must be a number from ${min} to ${max}, not ${show(value)}.`);
  return value;
}

function whole(value: unknown, where: string, min: number, max = Number.MAX_SAFE_INTEGER): number {
  demand(isCount(value), `${where} must be a whole number, not ${show(value)}.`);
  return number(value, where, min, max);
}

const hook = checkSynchronous<Hook>;

function optionalHook(value: unknown, where: string): Hook | undefined {
  return value === undefined ? undefined : hook(value, where);
}

function limits(given: unknown): Limits {
  demandKeys(given, Object.keys(DEFAULT_LIMITS), "limits");
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of set) whole(value, `limits.${name}`, 1, name === "generationBits" ? 32 : undefined);
  return { ...DEFAULT_LIMITS, ...Object.fromEntries(set) };
}

function interestRule(given: unknown): Config["interest"] {
  demandKeys(given, ["radius", "margin", "height"], "interest");
  const radius = number(given.radius, "interest.radius", 0, 4 * LIMITS.coordinate);
  return {
    radius,
    margin: number(given.margin ?? radius / 12, "interest.margin", 0, LIMITS.coordinate),
    height: number(given.height ?? Number.POSITIVE_INFINITY, "interest.height", 0),
  };
}

function worldRule(given: unknown, interestRadius = 64): Config["world"] {
  demandKeys(given, ["bounds", "viewRadius", "version", "generate"], "world");
  const viewRadius = given.viewRadius ?? Math.min(interestRadius, LIMITS.viewRadius);
  return {
    bounds: checkBounds(trusted(given.bounds)),
    viewRadius: number(viewRadius, "world.viewRadius", 0, LIMITS.viewRadius),
    version: whole(given.version ?? 0, "world.version", 0),
    generate: optionalHook(given.generate, "world.generate"),
  };
}

function historyRule(given: unknown): Config["history"] {
  demandKeys(given, ["keepMs", "maxBytes", "motion"], "history");
  demand(typeof (given.motion ?? false) === "boolean", "history.motion must be true or false.");
  return {
    keepMs: number(given.keepMs ?? 7 * 24 * 3_600_000, "history.keepMs", 1, LIMITS.delayMs),
    maxBytes: whole(given.maxBytes ?? 256 * 2 ** 20, "history.maxBytes", 1024, LIMITS.uploadBytes),
    motion: given.motion === true,
  };
}

function priorities(given: unknown, types: string[]): Config["priority"] {
  demandKeys(given, types, "priority");
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  return new Map(set.map(([type, value]) => [type, number(value, `priority.${type}`, 1e-6, 1e6)]));
}

function commands(given: unknown, specs: readonly CommandSpec[], partial: boolean): Config["commands"] {
  const names = specs.map((spec) => spec.name);
  demandKeys(given, names, "commands");
  const handlerOf = ({ name }: CommandSpec) => (Object.hasOwn(given, name) ? given[name] : undefined);
  const taken = specs.filter((spec) => !partial || handlerOf(spec) !== undefined);
  return new Map(taken.map((spec) => [spec.name, { ...spec, run: hook(handlerOf(spec), `commands.${spec.name}`) }]));
}

function action(name: string, rule: unknown, types: string[]) {
  const where = `actions.${name}`;
  demandKeys(rule, ["args", "run"], where);
  return { args: messageFields(rule.args ?? {}, `${where}.args`, types), run: hook(rule.run, `${where}.run`) };
}

function task(name: string, rule: unknown, types: string[]): TaskRule {
  const where = `tasks.${name}`;
  demandKeys(rule, ["args", "returns", "run", "done", "failed"], where);
  demand(typeof rule.run === "function", `${where}.run must be a function, not ${show(rule.run)}.`);
  return {
    args: messageFields(rule.args ?? {}, `${where}.args`, types),
    returns: resultSpec(rule.returns, `${where}.returns`, types),
    run: trusted(rule.run),
    done: optionalHook(rule.done, `${where}.done`),
    failed: optionalHook(rule.failed, `${where}.failed`),
  };
}

function tables(given: unknown, types: string[]): RecordSpec[] {
  const specs = mapNamed(given, "tables", (name, fields) => table(name, fields, types));
  demand(specs.length <= LIMITS.tables, `The rules have more than ${LIMITS.tables} tables.`);
  return specs;
}

function table(name: string, given: unknown, types: string[]): RecordSpec {
  demand(isText(name, LIMITS.nameLength) && /^[^\0]+$/.test(name), `A table cannot be named ${show(name)}.`);
  const where = `tables.${name}`;
  const fields = namedSpecs(given, where);
  const unindexed = fields.map(({ name, index: _, ...spec }) => [name, { spec }]);
  messageFields(Object.fromEntries(unindexed), where, types);
  const indexed = fields.filter((field) => field.index);
  demand(indexed.length <= LIMITS.tableIndexes, `${where} has more than ${LIMITS.tableIndexes} indexes.`);
  for (const field of fields) checkTableField(field, `${where}.${field.name}`);
  return { name, fields };
}

function checkTableField(field: NamedSpec, where: string): void {
  demand(!field.volatile, `${where} cannot be volatile: every write to a row is stored.`);
  const kinds = `a number, a bool, an enum, a UUID or a string of at most ${LIMITS.indexedLength} characters`;
  demand(!field.index || isRankable(field), `${where} cannot have an index, which needs ${kinds}.`);
}
