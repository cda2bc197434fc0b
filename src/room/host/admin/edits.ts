// An operator's edits. Each runs as one handler, so a refusal takes back all that it had written. An edit may say what
// the operator saw, as `expected`. It is then refused if the room has changed that meanwhile.
import { isValues, trusted, type Values } from "../../../base/data.ts";
import { RoomError, show } from "../../../base/errors.ts";
import { keyText } from "../../../protocol/inspection.ts";
import { byName, type RecordSpec } from "../../../schema/spec.ts";
import { checkKey, checkKeys, checkValue, invalidValue, itemPath } from "../../../schema/values.ts";
import type { RoomFacade } from "../../api/room.ts";
import { fieldsOf, type Handle } from "../../world/handle.ts";
import type { GameTable } from "../../world/tables/table.ts";
import { fieldsFromJson, sameAsJson, valuesAsJson } from "./json-values.ts";

/** How much of a changed value a refusal quotes. */
const QUOTED_LENGTH = 80;

/** `key` is an id and a generation, so that an edit never reaches a later entity with the same id. */
export function editEntity(room: RoomFacade, key: string, { fields, expected }: Values): void {
  const entity = liveEntity(room, key);
  const { type, $table: table } = entity;
  const { ownerId, team, ...own } = objectOf(fields, "fields");
  const values = fieldsFromJson(table.fields, checkKeys(table.fields, own, type), type);
  if (expected !== undefined) checkUnchanged(currentValues(entity), objectOf(expected, "expected"), type);
  for (const field of table.fields) {
    const { name } = field;
    if (Object.hasOwn(values, name)) Reflect.set(entity, name, checkValue(field, values[name], `${type}.${name}`));
  }
  // As a jump, so that clients do not draw it sliding there.
  if (table.position && ["x", "y", "z"].some((axis) => Object.hasOwn(values, axis))) {
    const { x, y, z } = trusted<Record<string, number>>(entity);
    room.teleport(entity, [x, y, z]);
  }
  if (ownerId !== undefined) room.setOwner(entity, textOrNull(ownerId, "ownerId"));
  if (team !== undefined) room.setTeam(entity, textOrNull(team, "team"));
}

/** Fields that are left out keep their values, or in a new row take their defaults. */
export function setRow(room: RoomFacade, table: RecordSpec, body: Values): void {
  const { rows, key, path } = expectedRow(room, table, body);
  rows.set(key, fieldsFromJson(table.fields, objectOf(body.fields, "fields"), path));
}

/** Says whether there was a row. */
export function deleteRow(room: RoomFacade, table: RecordSpec, body: Values): boolean {
  const { rows, key } = expectedRow(room, table, body);
  return rows.delete(key);
}

export function declaredTable(tables: readonly RecordSpec[], name: string): RecordSpec {
  const table = byName(tables, name);
  if (!table) throw new RoomError("not_found", `The rules have no table ${show(name)}.`);
  return table;
}

function liveEntity(room: RoomFacade, key: string): Handle {
  const parts = key.match(/^(\d{1,10}):g(\d{1,10})$/);
  if (!parts) throw invalidValue("An entity's key", "its id and generation, such as 7:g1", key);
  const ref = { id: Number(parts[1]), generation: Number(parts[2]) };
  const entity = room.get(ref);
  if (!entity) throw new RoomError("not_found", `The room has no entity ${keyText(ref)}. It may have been destroyed.`);
  return entity;
}

function currentValues(entity: Handle): Values {
  return { ownerId: entity.ownerId, team: entity.team, ...fieldsOf(entity) };
}

/** `expected: null` stands for no row. Without `expected` the row is not read, so a damaged one can be deleted. */
function expectedRow(room: RoomFacade, { name }: RecordSpec, { key: givenKey, expected }: Values) {
  const rows = trusted<Pick<GameTable, "get" | "set" | "delete">>(room.tables[name]);
  const key = checkKey(givenKey, name);
  const path = itemPath(name, key);
  if (expected !== undefined) {
    const seen = expected === null ? undefined : objectOf(expected, "expected");
    const row = rows.get(key);
    if (row && !seen) throw changed(`There is already a row ${path}.`);
    if (seen && !row) throw changed(`The row ${path} has been deleted meanwhile.`);
    if (row && seen) checkUnchanged(row, seen, path);
  }
  return { rows, key, path };
}

function checkUnchanged(current: Values, expected: Values, path: string): void {
  const news = Object.keys(expected).flatMap((name) => {
    if (!Object.hasOwn(current, name)) throw new RoomError("invalid_value", `${path} has no field ${show(name)}.`);
    return sameAsJson(current[name], expected[name]) ? [] : `${name} is now ${excerpt(current[name])}`;
  });
  if (news.length > 0) throw changed(`This has changed meanwhile: ${news.join(", and ")}.`);
}

function excerpt(value: unknown): string {
  const json = valuesAsJson(value);
  return json.length > QUOTED_LENGTH ? `${json.slice(0, QUOTED_LENGTH).toWellFormed()}…` : json;
}

function changed(news: string): RoomError {
  return new RoomError("changed", `${news} Your change was not made.`);
}

function objectOf(value: unknown, name: string): Values {
  if (isValues(value)) return value;
  throw invalidValue(name, "an object of values by field", value);
}

function textOrNull(value: unknown, name: string): string | null {
  if (value === null || typeof value === "string") return value;
  throw invalidValue(name, "text or null", value);
}
