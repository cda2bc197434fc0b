// Opening what an earlier deploy stored (ST6). Nothing here writes, so a refusal or a throwing `migrate` loses nothing.
import { isValues, trusted, type Values } from "../../base/data.ts";
import { messageOf, RoomError, show } from "../../base/errors.ts";
import { readValue } from "../../schema/codec.ts";
import { carryValue, needsMigration } from "../../schema/compatibility.ts";
import { byName, type NamedSpec, type RecordSpec, type Ref } from "../../schema/spec.ts";
import { TAGS } from "../../schema/tags.ts";
import { checkKeys, defaultOf, isRef, mapFields, refTo } from "../../schema/values.ts";
import { initialValues } from "../entities/lives.ts";
import type { StoredEntity } from "../options.ts";
import type { Config } from "../rules.ts";
import type { RoomState } from "../state.ts";
import type { EntityLoader } from "./slots.ts";

/** What stored state, and a parked connection, depend on in a game. A boot that finds another one is an upgrade. */
export interface Definition {
  version: number;
  entities: readonly RecordSpec[];
  settings: readonly NamedSpec[];
  materials: Config["game"]["materials"];
  /** What else a snapshot tells a client. */
  welcome: unknown;
}

export function definitionOf({ game, version, fingerprint, tickRate, world, limits }: Config): Definition {
  const { schema, settings, materials } = game;
  const { messageBytes, messagesPerSecond, messageBurst, unansweredCommands } = limits;
  const welcome = [
    fingerprint,
    tickRate,
    world?.bounds,
    messageBytes,
    messagesPerSecond,
    messageBurst,
    unansweredCommands,
  ];
  return { version, entities: schema.entities, settings, materials, welcome };
}

/** Refuses a stored room that these rules cannot open. Otherwise returns whether `migrate` has to run. */
export function checkUpgrade(stored: Definition, config: Config): boolean {
  const { schema, settings, materials } = config.game;
  if (stored.version > config.version) {
    throw new RoomError(
      "newer_version",
      `The room was stored by version ${stored.version} of its rules, not ${config.version}.`,
    );
  }
  const lost =
    needsMigration(stored.entities, schema.entities) ??
    needsMigration([{ name: "settings", fields: stored.settings }], [{ name: "settings", fields: settings }]) ??
    stored.materials.find(({ name }) => !byName(materials, name))?.name;
  if (lost !== undefined && !config.migrate) {
    throw new RoomError("needs_migration", `${lost} was removed, retyped or narrowed. Give the rules a migrate.`);
  }
  return config.migrate !== undefined && (lost !== undefined || stored.version < config.version);
}

/** Stored chunks hold material ids, so each stored material keeps its place, even one that the game has dropped. */
export function upgradeMaterials({ terrain: { world }, config }: RoomState): void {
  const defined = config.game.materials;
  const kept = world.materials.map((material) => byName(defined, material.name) ?? material);
  world.setMaterials(Object.freeze([...kept, ...defined.filter(({ name }) => !byName(kept, name))]));
}

/** A seat's avatar and viewpoint follow their entities, whose types `migrate` may have renamed. */
export function upgradeSeats({ seats, registry }: RoomState): void {
  const follow = ({ id, generation }: Ref) => {
    const handle = registry.get({ id, generation });
    return handle ? refTo(handle) : null;
  };
  for (const seat of seats.values()) {
    if (seat.avatarRef) seat.avatarRef = follow(seat.avatarRef);
    if (isRef(seat.viewAt)) seat.viewAt = follow(seat.viewAt);
  }
}

/** Settings and join arguments by name. One that its field can no longer hold becomes the default. */
export function carryOrDefault(fields: readonly NamedSpec[], values: Values): Values {
  return mapFields(fields, (field) => {
    try {
      return field.name in values ? carryValue(field, values[field.name], field.name) : defaultOf(field);
    } catch {
      return defaultOf(field);
    }
  });
}

/** Reads entities under the schema that wrote them, and puts them into the one in force by name. */
export function upgradingLoader(state: RoomState, stored: Definition, migrates: boolean): EntityLoader {
  const { registry, config } = state;
  return (reader, id, index) => {
    const { name, fields } = stored.entities[index] ?? reader.fail("An entity has an unknown type");
    const old = {
      type: name,
      fields: Object.fromEntries(fields.map((field) => [field.name, readValue(reader, field, "exact")])),
    };
    const tags = readValue(reader, TAGS, "exact");
    try {
      const entity = migrates ? checkMigrated(config.migrate?.(old, stored.version)) : old;
      if (!entity) return undefined;
      const table = registry.tablesByName.get(entity.type);
      if (!table) throw new Error(`the game has no type ${show(entity.type)}`);
      // Unless the version was raised, `migrate` may be an old one that knows nothing of a field's removal.
      if (stored.version === config.version) checkKeys(table.fields, entity.fields, table.name);
      const carried = table.fields
        .filter((field) => field.name in entity.fields)
        .map((field) => [field.name, carryValue(field, entity.fields[field.name], `${table.name}.${field.name}`)]);
      const values = initialValues(state, table, Object.fromEntries(carried));
      const handle = registry.occupy(id, table);
      table.write(handle.$row, values.with(-1, tags));
      return handle;
    } catch (cause) {
      throw new RoomError("migration_failed", `A stored ${name} could not be upgraded: ${messageOf(cause)}`, { cause });
    }
  };
}

function checkMigrated(entity: unknown): StoredEntity | null {
  if (entity === null || (isValues(entity) && isValues(entity.fields))) return trusted(entity);
  throw new Error(`migrate must return { type, fields } or null, not ${show(entity)}`);
}
