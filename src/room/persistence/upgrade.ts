// Opening what an earlier deploy stored (ST6). Nothing here writes, so a refusal or a throwing `migrate` loses nothing.
import { isValues, trusted } from "../../base/data.ts";
import { messageOf, RoomError, show } from "../../base/errors.ts";
import { carryValue, needsMigration } from "../../schema/compatibility.ts";
import { byName, findUnknownKind } from "../../schema/spec.ts";
import { checkKeys } from "../../schema/values.ts";
import type { Config, StoredEntity } from "../core/config.ts";
import type { Entities } from "../world/entities.ts";
import type { EntityTable } from "../world/entity-table.ts";
import type { StoredDefinition } from "./stored.ts";

/** Takes entities from the definition that they were stored under to the one in force, by name. */
export class Upgrade {
  /** Whether the game's `migrate` has to see every entity. */
  readonly migrates: boolean;
  private readonly fromVersion: number;
  private readonly config: Config;
  private readonly entities: Entities;

  /** Refuses a stored room that these rules cannot open. */
  constructor(stored: StoredDefinition, config: Config, entities: Entities) {
    const { schema, settings, materials } = config.game;
    if (stored.version > config.version) {
      throw new RoomError(
        "newer_version",
        `The room was stored by version ${stored.version} of its rules, not ${config.version}.`,
      );
    }
    refuseUnknownKinds(stored);
    const lost =
      needsMigration(stored.entities, schema.entities) ??
      needsMigration([{ name: "settings", fields: stored.settings }], [{ name: "settings", fields: settings }]) ??
      stored.materials.find(({ name }) => !byName(materials, name))?.name;
    if (lost !== undefined && !config.migrate) {
      throw new RoomError("needs_migration", `${lost} was removed, retyped or narrowed. Give the rules a migrate.`);
    }
    this.migrates = config.migrate !== undefined && (lost !== undefined || stored.version < config.version);
    this.fromVersion = stored.version;
    this.config = config;
    this.entities = entities;
  }

  /** An entity's table, and a value for each of its columns. Undefined when `migrate` has dropped it. */
  entity(old: StoredEntity, tags: unknown): { table: EntityTable; values: unknown[] } | undefined {
    const { config, entities, fromVersion } = this;
    const storedType = old.type;
    try {
      const entity = this.migrates ? checkMigrated(config.migrate?.(old, fromVersion)) : old;
      if (!entity) return undefined;
      const table = entities.slots.tableNamed(entity.type);
      if (!table) throw new Error(`the game has no type ${show(entity.type)}`);
      // Unless the version was raised, `migrate` may be an old one that knows nothing of a field's removal.
      if (fromVersion === config.version) checkKeys(table.fields, entity.fields, table.name);
      const carried = table.fields
        .filter((field) => field.name in entity.fields)
        .map((field) => [field.name, carryValue(field, entity.fields[field.name], `${table.name}.${field.name}`)]);
      return { table, values: entities.initialValues(table, Object.fromEntries(carried)).with(-1, tags) };
    } catch (cause) {
      throw new RoomError("migration_failed", `A stored ${storedType} could not be upgraded: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
}

function checkMigrated(entity: unknown): StoredEntity | null {
  if (entity === null || (isValues(entity) && isValues(entity.fields))) return trusted(entity);
  throw new Error(`migrate must return { type, fields } or null, not ${show(entity)}`);
}

/** A later Edgeroom wrote them, and nothing here could tell where their values end. */
function refuseUnknownKinds({ entities, settings }: StoredDefinition): void {
  const unknown = findUnknownKind([...entities, { name: "settings", fields: settings }]);
  if (!unknown) return;
  const problem = `${unknown.path} is stored as a kind of field that this Edgeroom does not know.`;
  throw new RoomError("newer_format", `${problem} Upgrade it.`);
}
