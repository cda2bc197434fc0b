// joinOrCreate and listRooms, against a loopback server that answers as each test needs.
import { once } from "node:events";
import { createServer } from "node:http";
import { joinOrCreate, listRooms } from "edgeroom/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { game } from "../workerd/arena.js";
import { until } from "../workerd/harness.js";

async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    answer(response, requests.length);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Stands in for WebSocket. Each socket is closed with the next of these codes. Gives the URLs that were dialled. */
function refuseSockets(codes) {
  const urls = [];
  class RefusedSocket extends EventTarget {
    constructor(url) {
      super();
      const reason = codes[urls.push(url) - 1];
      setTimeout(() => this.dispatchEvent(Object.assign(new Event("close"), { code: 4000, reason })));
    }
    close() {}
  }
  vi.stubGlobal("WebSocket", RefusedSocket);
  onTestFinished(() => vi.unstubAllGlobals());
  return urls;
}

test("MM1: joinOrCreate marks its joins as matched, and matches again until a room's own answer", async () => {
  const { url } = await serve((response, count) => response.end(JSON.stringify({ room: `room?${count}` })));
  const dialled = refuseSockets(["room_full", "room_closed", "not_found", "banned"]);
  await expect(joinOrCreate(game, url)).rejects.toMatchObject({ code: "banned" });
  expect(dialled).toEqual([1, 2, 3, 4].map((n) => `${url.replace("http", "ws")}/rooms/room%3F${n}?matched`));
});

test("CL3: joinOrCreate that is aborted while it waits for its token asks for no match", async () => {
  const fetched = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => fetched.mockRestore());
  const { url } = await serve(() => {});
  const [token, mount] = [Promise.withResolvers(), new AbortController()];
  const ask = vi.fn(() => token.promise);
  const joining = joinOrCreate(game, url, { token: ask, signal: mount.signal });
  await until(() => ask.mock.calls.length > 0);
  mount.abort();
  await expect(joining).rejects.toMatchObject({ name: "AbortError" });
  token.resolve("late");
  await new Promise(setImmediate);
  expect(fetched).not.toHaveBeenCalled();
});

test.each([
  ["joinOrCreate", (url, signal) => joinOrCreate(game, url, { signal })],
  ["listRooms", (url, signal) => listRooms(url, { signal })],
])("CL3: %s drops its request when it is aborted halfway through the answer", async (_name, call) => {
  const { url, requests } = await serve((response) => response.write('{"room":'));
  const dialled = refuseSockets([]);
  const [mount, reason] = [new AbortController(), new Error("Never mind.")];
  const called = call(url, mount.signal);
  await until(() => requests.length > 0);
  mount.abort(reason);
  await expect(called).rejects.toBe(reason);
  await until(() => requests[0].socket.destroyed);
  expect(dialled).toEqual([]);
});
