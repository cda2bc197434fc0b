// Opening what an earlier deploy stored (ST6). Nothing here writes, so a refusal or a throwing `migrate` loses nothing.
import { isValues, trusted, type Values } from "../../base/data.ts";
import { messageOf, RoomError, show } from "../../base/errors.ts";
import { carryGiven, carryOrDefault } from "../../schema/compatibility.ts";
import { findLostData, findStrayValue, type Loss, lossesOfRecords, removal } from "../../schema/losses.ts";
import { byName, findUnknownKind } from "../../schema/spec.ts";
import type { Config, StoredEntity } from "../core/config.ts";
import type { Entities } from "../world/entities.ts";
import type { EntityTable } from "../world/entity-table.ts";
import type { StoredDefinition } from "./stored.ts";

/** Thrown when a deploy seemed only to take an addition back, and stored data turns out to use it. */
export class AdditionInUse extends RoomError {
  constructor(problem: string) {
    super("needs_migration", `${problem}, and the room has data that uses it. Give the rules a migrate.`);
  }
}

/** Takes entities from the definition that they were stored under to the one in force, by name. */
export class Upgrade {
  /** Whether the game's `migrate` has to see every entity. */
  readonly migrates: boolean;
  /** Whether something was removed, and the room opens without `migrate` only if that holds no data (DP2). */
  private readonly takesBack: boolean;
  private readonly stored: StoredDefinition;
  private readonly config: Config;
  private readonly entities: Entities;

  /** Refuses a stored room that these rules cannot open. `inUse` says that an earlier try threw `AdditionInUse`. */
  constructor(stored: StoredDefinition, config: Config, entities: Entities, inUse: boolean) {
    const { migrate, version } = config;
    const current = { ...config.game, entities: config.game.schema.entities };
    if (stored.version > version) {
      throw new RoomError(
        "newer_version",
        `The room was stored by version ${stored.version} of its rules, not ${version}.`,
      );
    }
    refuseUnknownKinds(stored);
    const losses = lossesOf(stored, current);
    const lasting = losses.find(({ takesBack }) => !takesBack);
    if (lasting && !migrate) throw new RoomError("needs_migration", `${lasting.problem}. Give the rules a migrate.`);
    // A deploy that also adds something is a rename, or some other change that `migrate` was written for.
    const rollsBack = !lasting && !inUse && lossesOf(current, stored).length === 0;
    this.migrates = migrate !== undefined && (stored.version < version || (losses.length > 0 && !rollsBack));
    this.takesBack = losses.length > 0 && !this.migrates;
    this.stored = stored;
    this.config = config;
    this.entities = entities;
  }

  /** Throws if what has been taken back of the settings or the materials holds data. */
  checkUnused(settings: Values, usedMaterials: () => ReadonlySet<string>): void {
    if (!this.takesBack) return;
    const { game } = this.config;
    const removed = this.stored.materials.filter(({ name }) => !byName(game.materials, name));
    const used = removed.length > 0 ? usedMaterials() : undefined;
    const material = removed.find(({ name }) => used?.has(name));
    if (material) throw new AdditionInUse(removal(`The material ${material.name}`).problem);
    const lost = findLostData(
      this.stored.settings,
      game.settings,
      carryOrDefault(this.stored.settings, settings),
      "settings",
    );
    if (lost) throw new AdditionInUse(lost);
  }

  private checkEntityUnaffected({ type, fields }: StoredEntity): void {
    const [from, to] = [this.stored.entities, this.config.game.schema.entities].map((types) => byName(types, type));
    const lost = from && to ? findLostData(from.fields, to.fields, fields, type) : removal(type).problem;
    if (lost) throw new AdditionInUse(lost);
  }

  /** An entity's table, and a value for each of its columns. Undefined when `migrate` has dropped it. */
  entity(old: StoredEntity, tags: unknown): { table: EntityTable; values: unknown[] } | undefined {
    const { config, entities } = this;
    const fromVersion = this.stored.version;
    const storedType = old.type;
    if (this.takesBack) this.checkEntityUnaffected(old);
    try {
      const entity = this.migrates ? checkMigrated(config.migrate?.(old, fromVersion)) : old;
      if (!entity) return undefined;
      const table = entities.slots.tableNamed(entity.type);
      if (!table) throw new Error(`the game has no type ${show(entity.type)}`);
      // Unless the version was raised, `migrate` may be an old one that knows nothing of a field's removal.
      const shape = { kind: "struct", fields: table.fields } as const;
      const stray = this.migrates && fromVersion === config.version && findStrayValue(shape, entity.fields, table.name);
      if (stray) throw new Error(`${stray}, and migrate has left its value in place.`);
      const carried = carryGiven(table.fields, entity.fields, table.name);
      return { table, values: entities.initialValues(table, carried).with(-1, tags) };
    } catch (cause) {
      const names = byName(this.stored.entities, storedType)?.fields.map(({ name }) => name) ?? [];
      const stored = `It was stored by version ${fromVersion}, with the fields ${names.join(", ")}.`;
      const problem = `A stored ${storedType} could not be upgraded: ${messageOf(cause)} ${stored}`;
      throw new RoomError("migration_failed", problem, { cause });
    }
  }
}

function lossesOf(from: Omit<StoredDefinition, "version">, to: Omit<StoredDefinition, "version">): Loss[] {
  const settingsOf = ({ settings }: typeof from) => [{ name: "settings", fields: settings }];
  const materials = from.materials.filter(({ name }) => !byName(to.materials, name));
  return [
    ...lossesOfRecords(from.entities, to.entities),
    ...lossesOfRecords(settingsOf(from), settingsOf(to)),
    ...materials.map(({ name }) => removal(`The material ${name}`)),
  ];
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
