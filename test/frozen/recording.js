// How a room and an exchange are written to the fixtures, and put back.
import { testRoom } from "edgeroom/testing";
import { joinThrough } from "../../src/client/api/room.ts";
import { game, move, rules } from "./game.js";

export const toText = (bytes) => Buffer.from(bytes).toString("base64");
export const toBytes = (text) => new Uint8Array(Buffer.from(text, "base64"));

export const newRoom = () => testRoom(rules, { seed: 7, settings: { prize: 10 } });
export const joinAsAnn = (host) => joinThrough(game, host, { move, args: { team: "red" } });

export function dumpTables({ object: { sql } }) {
  return sql
    .exec("SELECT name, sql AS definition FROM sqlite_master WHERE type = 'table'")
    .map(({ name, definition }) => ({
      name,
      definition,
      rows: sql.exec(`SELECT key, data FROM ${name}`).map(({ key, data }) => [key, toText(data)]),
    }));
}

export function roomFromTables(tables, itsRules = rules) {
  const sim = testRoom(itsRules);
  for (const { name, definition, rows } of tables) {
    sim.object.sql.exec(definition);
    for (const [key, data] of rows)
      sim.object.sql.exec(`INSERT INTO ${name} (key, data) VALUES (?, ?)`, key, toBytes(data));
  }
  return sim;
}

/** Notes the time and the bytes of all that passes over a network. */
export function tap(network) {
  const exchange = { toRoom: [], toClient: [] };
  const note = (lane) => (bytes) => lane.push([network.now(), toText(bytes)]) && [{ bytes }];
  network.tamperUp = note(exchange.toRoom);
  network.tamperDown = note(exchange.toClient);
  return exchange;
}
