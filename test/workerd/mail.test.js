import { once } from "node:events";
import { signToken } from "edgeroom/auth";
import { join, joinOrCreate, listRooms } from "edgeroom/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { offerProtocols } from "../../src/protocol/handshake.ts";
import { ADMIN_KEY, SECRET, startWorker, until } from "./harness.js";
import { game } from "./isles.js";

const NOTHING = { tables: [], alarm: null };
const servers = [];
const clients = [];

/** A workerd with the isles, and what the tests do to it. */
async function startIsles() {
  const entry = new URL("./isles-worker.js", import.meta.url);
  const server = await startWorker({ entry, objects: { ROOMS: "Room", DIRECTORY: "Directory" } });
  servers.push(server);
  const post = async (path, body) => (await server.fetch(path, { method: "POST", body })).json();
  const act = async (room, action, args = {}) => (await server.admin(room, `/actions/${action}`, args)).result;
  const isles = {
    server,
    act,
    probe: (changes = {}) => post("/probe", JSON.stringify(changes)),
    create: (...rooms) => Promise.all(rooms.map((room) => server.admin(room, "/create", {}))),
    enter: (room, options) => keep(join(game, server.roomUrl(room), options)),
    survey: (room) => act(room, "survey"),
    backUp: async (room) => (await server.adminFetch(room, "/backup")).bytes(),
    mailOf: async (room) => (await server.admin(room)).mail,
    answered: (room) => until(async () => (await isles.mailOf(room)).letters === 0),
    async stub(room, method, ...args) {
      const { value, error } = await post("/stub", pack({ room, method, args }));
      if (error) throw Object.assign(new Error(error.message), error);
      return value;
    },
    stored: (room) => isles.stub(room, "stored"),
  };
  return isles;
}

async function keep(joining) {
  const client = await joining;
  clients.push(client);
  return client;
}

const arrivalOf = (client) => new Promise((resolve) => client.on("travel", resolve));

async function sail(client, to) {
  const arrival = arrivalOf(client);
  await client.call("sail", { to });
  expect(await arrival).toBe(to);
}

afterAll(async () => {
  await Promise.all(clients.map((client) => client.leave()));
  await Promise.all(servers.map((server) => server.stop()));
});

// The rally takes a thousand ticks, so the other tests run beside it, on servers of their own.
test.concurrent("XR4 two rooms exchange 1,000 messages in turn, no call is deeper than 8, and both hibernate", async () => {
  const { server, act, create, probe, stored, survey } = await startIsles();
  const rooms = ["port left", "isle right"];
  await create(...rooms);
  await act("port left", "serve", { to: "isle right", hits: 1000 });
  // Asking a room would start its count of nested calls afresh, so the end is read from the log.
  await until(() => server.logs.some(({ event }) => event === "rally_over"), 240_000);
  const { deepest } = await probe();
  expect(deepest, "the letters did nest").toBeGreaterThan(4);
  expect(deepest).toBeLessThanOrEqual(8);
  expect((await listRooms(server.url)).rooms.map(({ name }) => name).sort()).toEqual(rooms.toSorted());
  const sleep = async (room) => {
    await until(async () => (await server.admin(room)).phase === "parked");
    const { epoch } = await server.admin(room);
    await server.hibernate(room);
    expect((await stored(room)).alarm, "nothing is going to wake it").toBeNull();
    expect(await server.admin(room)).toMatchObject({ epoch: epoch + 1, mail: { letters: 0 } });
    expect(await survey(room)).toMatchObject({ returns: 500 });
  };
  await Promise.all(rooms.map(sleep));
  expect(server.logs.filter(({ level }) => level === "error")).toEqual([]);
}, 300_000);

test.concurrent("XR2 goods and a traveller are in one place after a SIGKILL, whether they had arrived or not", async () => {
  const { server, act, answered, enter, probe, survey } = await startIsles();
  const ann = await enter("port");
  const [sailor, luggage] = [ann.avatar.uuid, ann.first("crate").uuid];
  await probe({ takingNoMail: ["isle far"], losingReplies: ["isle near", "isle home"] });
  const waiting = await act("port", "ship", { to: "isle far", text: "tea", crates: 2 });
  const arrived = await act("port", "ship", { to: "isle near", text: "rum", crates: 2 });
  const arrival = arrivalOf(ann);
  await ann.call("sail", { to: "isle home" });
  const hasGoods = (isle) =>
    survey(isle).then(
      ({ crates }) => crates.length > 0,
      () => false,
    );
  await until(async () => (await hasGoods("isle near")) && hasGoods("isle home"));
  expect((await server.admin("port")).mail.letters, "none has its answer").toBe(3);

  await server.kill();
  await server.restart();
  // Nobody asks for the port but the client, which reconnects by itself.
  expect(await arrival).toBe("isle home");
  await answered("port");
  expect(ann.avatar.uuid).toBe(sailor);
  expect(await survey("port")).toMatchObject({ lines: [], crates: [], sailors: [] });
  expect(await survey("isle far")).toMatchObject({ lines: ["port: tea"], crates: waiting, sailors: [] });
  expect(await survey("isle near")).toMatchObject({ lines: ["port: rum"], crates: arrived, sailors: [] });
  expect(await survey("isle home")).toMatchObject({ lines: [], crates: [luggage], sailors: [sailor] });
});

test.concurrent("XR1 after a SIGKILL, a sender that nobody visits wakes by itself and posts its letter", async () => {
  const { server, act, create, probe, survey } = await startIsles();
  await create("port", "isle");
  await probe({ takingNoMail: ["isle"] });
  const crates = await act("port", "ship", { to: "isle", text: "salt", crates: 1 });
  await server.kill();
  await server.restart();
  await until(async () => (await survey("isle")).lines.length > 0);
  expect(await survey("isle")).toMatchObject({ lines: ["port: salt"], crates });
});

describe.concurrent("on one server", () => {
  let isles;
  beforeAll(async () => {
    isles = await startIsles();
  });
  // They share the probe.
  const story = (name, run) => test(name, { concurrent: false }, run);

  story("each name gets the rules of its kind", async () => {
    expect((await isles.enter("port kind")).avatar).toMatchObject({ gold: 0 });
    await expect(isles.enter("isle kind")).rejects.toMatchObject({ code: "no_landing" });
  });

  story(
    "a name without rules is not found by a join, the admin API, a stub or a match, and stores nothing",
    async () => {
      const { server, backUp, create, enter, stored, stub } = isles;
      const notFound = { code: "not_found" };
      await create("port spare");
      const backup = await backUp("port spare");
      await expect(enter("reef")).rejects.toMatchObject(notFound);
      const requests = [
        [""],
        ["/create", {}],
        ["/actions/survey", {}],
        ["/backup"],
        ["/restore", backup],
        ["/reset", {}],
      ];
      for (const [path, body] of requests) {
        await expect(server.admin("reef", path, body), path).rejects.toMatchObject({ ...notFound, status: 404 });
      }
      await expect(stub("reef", "create")).rejects.toMatchObject(notFound);
      await expect(stub("reef", "act", "survey")).rejects.toMatchObject(notFound);
      expect(await stored("reef")).toEqual(NOTHING);
      await expect(joinOrCreate(game, server.url, { tags: { sea: "red" } })).rejects.toMatchObject(notFound);
      expect((await listRooms(server.url, { tags: { sea: "red" } })).rooms).toEqual([]);
    },
  );

  story("XR1 a letter and a traveller come back from a name without rules", async () => {
    const ann = await isles.enter("port lost");
    const luggage = ann.first("crate").uuid;
    const [crate] = await isles.act("port lost", "ship", { to: "shoal", text: "hello", crates: 1 });
    await ann.call("sail", { to: "shoal" });
    expect(await ann.call("earn"), "a command waits for the refusal").toBe(1);
    const { lines, crates } = await isles.survey("port lost");
    expect(lines).toEqual(["shoal: not_found", "shoal: not_found"]);
    expect(crates.toSorted()).toEqual([crate, luggage].sort());
  });

  story(
    "XR3 a client follows under a mount prefix, with a token for each room, and so does a join by the old URL",
    async () => {
      const [port, isle] = ["port a/b ?#%2F", "isle Ærø/../50% 🏝"];
      const asked = [];
      const token = (room) => {
        asked.push(room);
        return signToken(SECRET, { playerId: "ann", room, expiresInS: 600 });
      };
      const url = `${isles.server.url}/members/v1/rooms/${encodeURIComponent(port)}`;
      const ann = await keep(join(game, url, { token }));
      const { uuid } = ann.avatar;
      await ann.call("earn");
      await sail(ann, isle);
      expect(asked.splice(0)).toEqual([port, isle]);
      expect(await ann.call("earn")).toBe(2);

      const reloaded = await keep(join(game, url, { token }));
      expect(asked).toEqual([port, isle]);
      expect(reloaded.name).toBe(isle);
      expect(reloaded.avatar).toMatchObject({ uuid, gold: 2 });
      await until(() => ann.status === "closed");

      await reloaded.leave();
      const afresh = await keep(join(game, url, { token }));
      expect(afresh.name).toBe(port);
      expect(afresh.avatar).toMatchObject({ gold: 0 });
    },
  );

  story("XR3 a player who was matched into a room travels on from it", async () => {
    const tags = { sea: "north" };
    await isles.server.admin("port matched", "/create", { tags });
    const ann = await keep(joinOrCreate(game, isles.server.url, { tags }));
    expect(ann.name).toBe("port matched");
    await sail(ann, "isle beyond");
    expect(await ann.call("earn")).toBe(1);
  });

  story("XR1 a room gets its own letter once, and refuses its own player", async () => {
    const ann = await isles.enter("port self");
    const [crate] = await isles.act("port self", "ship", { to: "port self", text: "memo", crates: 1 });
    await ann.call("sail", { to: "port self" });
    await isles.answered("port self");
    const { lines, crates, sailors } = await isles.survey("port self");
    expect(lines).toEqual(["port self: memo", "port self: already_seated"]);
    expect(crates).toContain(crate);
    expect(crates).toHaveLength(2);
    expect(sailors).toHaveLength(1);
  });

  story("the status says what waits, for whom and why", async () => {
    const { act, answered, create, mailOf, probe } = isles;
    await create("port status");
    await probe({ takingNoMail: ["isle fog"] });
    for (const text of ["one", "two"]) await act("port status", "ship", { to: "isle fog", text });
    await until(async () => (await mailOf("port status")).waiting[0].problem);
    const { letters, bytes, waiting } = await mailOf("port status");
    expect(letters).toBe(2);
    expect(bytes).toBeGreaterThan(0);
    const problem = "Network connection lost.";
    expect(waiting).toEqual([{ to: "isle fog", letters, bytes, waitedMs: expect.any(Number), problem }]);
    await probe({ takingNoMail: [] });
    await answered("port status");
    expect(await mailOf("port status")).toEqual({ letters: 0, bytes: 0, waiting: [] });
  });

  /** Ends a room in one of the three ways. `backup` is for a restore. */
  async function end(how, room, backup) {
    await isles.server.admin(room, `/${how}`, how === "restore" ? backup : {});
    if (how === "restore") return;
    await until(async () => (await isles.stored(room)).tables.every((table) => table.startsWith("post_")));
  }

  for (const how of ["close", "reset", "restore"]) {
    story(`XR1 a receipt outlives a ${how}, so a letter that comes again does not run again`, async () => {
      const { server, act, answered, backUp, create, probe, survey } = isles;
      const [port, isle] = [`port receipt ${how}`, `isle receipt ${how}`];
      await create(port, isle);
      await probe({ takingNoMail: [isle] });
      await act(port, "ship", { to: isle, text: "first" });
      const [withLetter, beforeLetter] = [await backUp(port), await backUp(isle)];
      await probe({ takingNoMail: [] });
      await answered(port);
      expect((await survey(isle)).lines).toEqual([`${port}: first`]);

      await end(how, isle, beforeLetter);
      await server.admin(port, "/restore", withLetter);
      await act(port, "ship", { to: isle, text: "second" });
      await answered(port);
      expect((await survey(isle)).lines).toEqual([`${port}: second`]);
    });

    story(`XR3 a forward outlives a ${how}, so the old URL still leads to the player`, async () => {
      const [port, isle] = [`port forward ${how}`, `isle forward ${how}`];
      await isles.create(port);
      const backup = await isles.backUp(port);
      const ann = await isles.enter(port);
      await sail(ann, isle);
      const { uuid } = ann.avatar;
      await end(how, port, backup);
      const reloaded = await isles.enter(port, { guestKey: ann.guestKey });
      expect(reloaded.name).toBe(isle);
      expect(reloaded.avatar.uuid).toBe(uuid);
    });
  }

  for (const how of ["close", "reset"]) {
    story(`a ${how} frees all of a sender's storage, and all of a receiver's a day later`, async () => {
      const { server, act, answered, create, stored, stub } = isles;
      const [port, isle] = [`port freed ${how}`, `isle freed ${how}`];
      await create(port);
      await act(port, "ship", { to: isle, text: "bye" });
      await answered(port);
      await until(async () => (await server.sql(isle, "SELECT expiresAtMs FROM post_receipts"))[0].expiresAtMs);
      await end(how, port);
      expect(await stored(port)).toEqual(NOTHING);
      await end(how, isle);
      expect(await stored(isle)).toEqual({ tables: ["post_receipts"], alarm: expect.any(Number) });
      await stub(isle, "passDay");
      await until(async () => (await stored(isle)).tables.length === 0);
      expect(await stored(isle)).toEqual(NOTHING);
    });
  }

  story("no route or socket takes a letter, though a stub does", async () => {
    const { server, enter, stub, survey } = isles;
    const ann = await enter("port-guarded");
    const body = pack({ name: "note", args: { text: "gold" }, defaulted: [], cargo: [], settings: null });
    const letters = [{ number: 1, kind: "message", version: 0, body }];
    const batch = { from: "port-bank", instance: "a", floor: 1, letters, answers: [], depth: 1, suspect: false };
    const headers = { Authorization: `Bearer ${ADMIN_KEY}` };
    for (const base of ["/rooms", "/admin/rooms"]) {
      for (const path of ["", "/deliver", "/actions/deliver", "/actions/note"]) {
        const request = { method: "POST", headers, body: JSON.stringify(batch) };
        const response = await server.fetch(`${base}/port-guarded${path}`, request);
        expect(response.status, base + path).toBeOneOf([400, 404]);
      }
    }
    const socket = new WebSocket(
      server.roomUrl("port-guarded").replace("http", "ws"),
      offerProtocols({ guestKey: "the key of a forger" }),
    );
    await once(socket, "open");
    socket.send(pack(batch));
    expect((await once(socket, "close"))[0].reason).toContain("bad_message");
    await expect(ann.call("note", { text: "gold" })).rejects.toMatchObject({ code: "unknown_command" });
    expect((await survey("port-guarded")).lines).toEqual([]);

    await stub("port-guarded", "deliver", batch);
    expect((await survey("port-guarded")).lines).toEqual(["port-bank: gold"]);
  });
});
