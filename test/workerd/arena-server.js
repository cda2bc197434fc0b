import { join } from "edgeroom/client";
import { afterAll, afterEach, beforeAll } from "vitest";
import { decodeChunkBatch } from "../../src/protocol/chunk-transfer.ts";
import { game } from "./arena.js";
import { startWorker } from "./harness.js";

/** One workerd for a test file. Clients that are made or kept through it leave after their test. */
export function useArena() {
  const clients = [];
  const arena = {
    server: undefined,
    keep(client) {
      clients.push(client);
      return client;
    },
    join: async (room, options, base = "") =>
      arena.keep(await join(game, `${arena.server.url}${base}/rooms/${encodeURIComponent(room)}`, options)),
  };
  beforeAll(async () => {
    arena.server = await startWorker({
      entry: new URL("./arena-worker.js", import.meta.url),
      objects: { ROOMS: "Room", DIRECTORY: "Directory" },
      bindings: { JOINS: { type: "rate-limit", namespace: "1", simple: { limit: 2, period: 60 } } },
    });
  });
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.leave())));
  afterAll(() => arena.server?.stop());
  return arena;
}

/** Opens a bare socket, as a browser would, and gives the frame that closes it. */
export function closeOf(url, protocols, headers = {}) {
  const socket = new WebSocket(url.replace("http", "ws"), { protocols, headers });
  return new Promise((resolve) => socket.addEventListener("close", ({ code, reason }) => resolve({ code, reason })));
}

/** Every item of a paged admin route, such as "entities". */
export async function readAll(server, room, what, query = "") {
  const items = [];
  for (let cursor = ""; cursor !== undefined; ) {
    const page = await server.admin(room, `/${what}?${query}${cursor && `&cursor=${cursor}`}`);
    items.push(...page[what]);
    cursor = page.cursor;
  }
  return items;
}

/** A room's exported cells as a map from "x,y,z" to the material's name, and the pages that it took. */
export async function exportCells(server, room, box = "") {
  const cells = new Map();
  let pages = 0;
  for (let cursor = "0"; cursor !== null; pages++) {
    const response = await server.adminFetch(room, `/chunks?cursor=${cursor}&${box}`);
    const { materials, chunks } = decodeChunkBatch(await response.bytes());
    for (const { at, cells: values } of chunks) {
      values.forEach((value, i) => {
        if (value)
          cells.set(
            `${at[0] * 16 + (i & 15)},${at[1] * 16 + (i >> 8)},${at[2] * 16 + ((i >> 4) & 15)}`,
            materials[value - 1].name,
          );
      });
    }
    cursor = response.headers.get("Edgeroom-Next");
  }
  return { cells, pages };
}
