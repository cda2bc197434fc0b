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

/** The statements that make a room's database again, with every table and index. */
export function dumpSql({ object: { sql } }) {
  const parts = sql.exec("SELECT type, name, sql AS definition FROM sqlite_master WHERE sql IS NOT NULL");
  return parts.flatMap(({ type, name, definition }) => {
    if (type !== "table") return [definition];
    const literals = sql.exec(`SELECT name FROM pragma_table_info(?)`, name).map((column) => `quote(${column.name})`);
    const rows = sql.exec(`SELECT ${literals.join(" || ',' || ")} AS row FROM ${name}`);
    return [definition, ...rows.map(({ row }) => `INSERT INTO ${name} VALUES (${row})`)];
  });
}

/** Notes each socket of a network: how it was opened and closed, and the time and the bytes of its binary messages. */
export function tap(network) {
  const sockets = [];
  const connect = network.connect.bind(network);
  network.connect = (protocols, events, room) => {
    const socket = { atMs: network.now(), protocols, room, toRoom: [], toClient: [] };
    sockets.push(socket);
    const note = (lane, data) => typeof data !== "string" && lane.push([network.now(), toText(data)]);
    const noting = {
      open(protocol) {
        socket.protocol = protocol;
        events.open(protocol);
      },
      message(data) {
        note(socket.toClient, data);
        events.message(data);
      },
      close(code, reason) {
        socket.closed = [network.now(), code, reason];
        events.close(code, reason);
      },
    };
    const link = connect(protocols, noting, room);
    const send = (data) => {
      note(socket.toRoom, data);
      link.send(data);
    };
    return { ...link, send };
  };
  return sockets;
}

/** Gives a client the recorded sockets, one by one, in place of any room. */
export function playBack(network, sockets) {
  const at = (atMs, run) => network.setTimer(run, atMs - network.now());
  network.connect = (_protocols, events) => {
    const { atMs, protocol, toClient, closed } = sockets.shift();
    at(atMs, () => events.open(protocol));
    for (const [sentAtMs, text] of toClient) at(sentAtMs, () => events.message(toBytes(text)));
    if (closed) at(closed[0], () => events.close(...closed.slice(1)));
    return { send() {}, close() {} };
  };
}
