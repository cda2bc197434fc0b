import { expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { encodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import { act, chestRoom, expectConverged, game, watch } from "./chest-room.js";

const SLOW = 40_000;
const MiB = 1024 * 1024;

/** Chests in a row that ends at the edge of sight. Their ids are in no order of distance. Each takes about 50 bytes. */
async function crowdedRoom(count, options, label = "x".repeat(40)) {
  const sim = chestRoom(options);
  const chests = await act(sim, (room) =>
    Array.from({ length: count }, (_, i) => room.spawn("chest", { x: ((i * 7919) % 1216) / 64, label })),
  );
  return { sim, chests };
}

/** Starts a join without waiting for it. `client` is set once it has resolved. */
function startJoin(sim, playerId, { bandwidth = Infinity, wire } = {}) {
  const link = sim.network(playerId);
  link.bandwidth(bandwidth);
  const connect = link.connect.bind(link);
  const joining = { link, startMs: sim.elapsedMs };
  link.connect = (offered, events) => {
    joining.socket = connect(wire ? [wire] : offered, events);
    return joining.socket;
  };
  joining.done = joinThrough(game, link, {}).then((client) => {
    Object.assign(joining, { client, tookMs: sim.elapsedMs - joining.startMs, chests: client.all("chest").length });
    return client;
  });
  return joining;
}

function statuses(client) {
  const lines = [];
  client.on("status", (status, error) => lines.push(error?.code ?? status));
  return lines;
}

async function timed(sim, promise) {
  const startMs = sim.elapsedMs;
  await sim.settle(promise);
  return sim.elapsedMs - startMs;
}

/** Cuts a client's link and waits for the first frame on its next socket, which is as narrow as `bandwidth`. */
async function reconnect(sim, client, { bandwidth = SLOW, meanwhile = () => {} } = {}) {
  const link = sim.link(client);
  const { snapshots } = client.stats;
  link.cut();
  await sim.step();
  await act(sim, meanwhile);
  link.bandwidth(bandwidth);
  link.restore();
  while (client.stats.snapshots === snapshots) await sim.step();
}

test("FL4: 20,000 entities reach a client over 40 kB/s in one snapshot, at the link's speed", async () => {
  const { sim, chests } = await crowdedRoom(20_000);
  const ann = startJoin(sim, "ann", { bandwidth: SLOW });
  const client = await sim.settle(ann.done);
  const seen = statuses(client);
  expect(ann.chests, "join resolves with the whole view").toBe(20_000);
  expect(client.stats.bytesIn).toBeGreaterThan(MiB);
  expect(ann.tookMs).toBeLessThan((1.1 * 1000 * client.stats.bytesIn) / SLOW);
  expect(await timed(sim, client.call("open", { chest: client.get(chests[5]) }))).toBeLessThan(200);
  await sim.advance(30_000);
  expect([client.stats.snapshots, client.stats.rejected, seen]).toEqual([1, {}, []]);
  expect(sim.limits).toEqual(["unacknowledgedBytes ann"]);
});

test.each([
  [0, 1000],
  [100, 2000],
  [400, 7000],
])("FL4: a wide link with a delay of %i ms has a megabyte within %i ms", async (delayMs, withinMs) => {
  const { sim } = await crowdedRoom(20_000);
  const ann = startJoin(sim, "ann");
  ann.link.delay(delayMs);
  await sim.settle(ann.done);
  expect(ann.tookMs).toBeLessThan(withinMs);
});

test.each([
  ["entities of 300 kB", 3, "\u{1F600}".repeat(75_000), 10_000],
  ["small entities", 2000, "x", 1000],
])(
  "FL4: %s get through a link on which one frame takes longer than stallMs",
  async (_name, count, label, bandwidth) => {
    const { sim, chests } = await crowdedRoom(count, {}, label);
    const client = await sim.settle(startJoin(sim, "ann", { bandwidth }).done);
    const seen = statuses(client);
    await act(sim, () =>
      Object.assign(chests[0], { label: "\u{1F601}".repeat(25 * (bandwidth / 4)).slice(0, 200_000) }),
    );
    await sim.advance(45_000);
    expectConverged(sim, client);
    expect([client.stats.snapshots, seen]).toEqual([1, []]);
  },
);

test("FL4: the avatar comes first, and then the nearest", async () => {
  const { sim, chests } = await crowdedRoom(5000);
  const ann = await sim.join("ann");
  const order = [];
  ann.on("change", (entity) => order.push(entity.type === "hero" ? -1 : Math.round(entity.x)));
  const meanwhile = (room) => {
    for (const chest of chests) chest.count++;
    room.player("ann").avatar.gold++;
  };
  await reconnect(sim, ann, { meanwhile });
  expect(order).toContain(-1);
  const frames = [];
  while (ann.status !== "connected" || order.length > 0) {
    if (order.length > 0) frames.push(order.splice(0));
    await sim.step();
  }
  expect(frames.length).toBeGreaterThan(5);
  expect(frames.flat()).toHaveLength(5001);
  for (let i = 1; i < frames.length; i++) {
    // A position is rounded on the wire, and so may fall on the other side of a half.
    expect(Math.min(...frames[i])).toBeGreaterThanOrEqual(Math.max(...frames[i - 1]) - 1);
  }
});

test("FL4: after a reconnect commands are answered while the rest streams, and objects keep their identity", async () => {
  const { sim, chests } = await crowdedRoom(20_000);
  const ann = await sim.join("ann");
  const [gone, smashed, far] = chests.toSorted((a, b) => b.x - a.x);
  const before = new Map(ann.all("chest").map((chest) => [chest.id, chest]));
  const [lines, seen] = [watch(ann, "chest"), statuses(ann)];
  await reconnect(sim, ann, { meanwhile: (room) => room.destroy(gone) });
  await sim.advance(3000);
  expect(await timed(sim, ann.call("open", { chest: ann.get(far) }))).toBeLessThan(1000);
  expect(ann.get(far).count, "CM3").toBe(1);
  sim.run((room) => room.destroy(smashed));
  await sim.advance(2000);
  expect(lines).toEqual(["change count", "despawn destroyed"]);
  expect([ann.status, ann.all("chest").length, ann.get(gone)?.alive]).toEqual(["reconnecting", 19_999, true]);
  await sim.advance(30_000);
  expect(lines.slice(2)).toEqual(["despawn resync"]);
  expect(seen).toEqual(["unreachable", "connected"]);
  expect(ann.all("chest").every((chest) => before.get(chest.id) === chest)).toBe(true);
  expect([ann.all("chest").length, ann.stats.rejected]).toEqual([19_998, {}]);
});

test("FL4, CM3: a call whose answer was lost resolves only once its effect has streamed in, and in order", async () => {
  const { sim, chests } = await crowdedRoom(5000);
  const ann = await sim.join("ann");
  const [far, near] = [chests.find(({ x }) => x > 18.9), chests[0]];
  const counts = [];
  const open = (chest) =>
    ann.call("open", { chest: ann.get(chest) }).then(() => counts.push([chest.x, ann.get(chest).count]));
  sim.link(ann).tamperDown = () => [];
  const first = open(far);
  await sim.step(2);
  sim.link(ann).tamperDown = undefined;
  await reconnect(sim, ann);
  await sim.settle(Promise.all([first, open(near)]));
  expect(counts).toEqual([
    [far.x, 1],
    [near.x, 1],
  ]);
});

test("FL4: a stream that is cut, or whose room restarts, ends in the right view", async () => {
  const { sim, chests } = await crowdedRoom(4000);
  const ann = startJoin(sim, "ann", { bandwidth: SLOW });
  const faults = [() => ann.link.cut(), () => sim.crash(), () => sim.object.evict()];
  for (const [i, fault] of faults.entries()) {
    await sim.advance(2500);
    await act(sim, (room) => room.destroy(room.get(chests[i])));
    await fault();
    await sim.step();
    ann.link.restore();
    expect(ann.client).toBeUndefined();
  }
  const client = await sim.settle(ann.done);
  expect([ann.chests, sim.run((room) => room.all("hero").length)]).toEqual([3997, 1]);
  expectConverged(sim, client);
});

test("FL4: a join whose room has gone for good in mid-stream is rejected", async () => {
  const { sim } = await crowdedRoom(4000);
  const ann = startJoin(sim, "ann", { bandwidth: SLOW });
  await sim.advance(2000);
  ann.link.cut();
  await expect(sim.settle(ann.done)).rejects.toMatchObject({ code: "unreachable" });
});

test("FL4, CM5: the events of a long join wait for the game's handlers", async () => {
  const { sim, chests } = await crowdedRoom(10_000);
  const ann = startJoin(sim, "ann", { bandwidth: SLOW });
  await sim.step(2);
  for (let i = 0; i < 600; i++) {
    sim.run((room) => room.emit("fired", { chest: chests[i] }));
    if (i % 5 === 0) await sim.step();
  }
  expect(ann.client).toBeUndefined();
  const ids = [];
  (await sim.settle(ann.done)).onEvent("fired", ({ chest }) => ids.push(chest.id));
  expect(ids).toEqual(chests.slice(0, 600).map(({ id }) => id));
});

test("FL4: a client whose steady traffic takes most of its link gets in and stays in", async () => {
  const movers = [];
  // Steps that cannot be predicted.
  const onTick = (room) => {
    for (const chest of movers) chest.y = room.random() * 4;
  };
  const { sim, chests } = await crowdedRoom(5000, { onTick });
  movers.push(...chests.filter(({ x }) => x < 2.25));
  const client = await sim.settle(startJoin(sim, "ann", { bandwidth: SLOW }).done);
  const { bytesIn } = client.stats;
  await sim.advance(20_000);
  expect((client.stats.bytesIn - bytesIn) / 20).toBeGreaterThan(0.7 * SLOW);
  expect([client.stats.snapshots, client.status]).toEqual([1, "connected"]);
  expect(await timed(sim, client.call("open", { chest: client.get(chests[1]) }))).toBeLessThan(200);
});

test("FL4: news that is more than the link carries does not queue in front of answers", async () => {
  const onTick = (room) => {
    for (const chest of room.all("chest")) chest.y = (chest.y + 0.5) % 4;
  };
  const { sim, chests } = await crowdedRoom(2000, { onTick });
  const ann = await sim.join("ann");
  sim.link(ann).bandwidth(SLOW);
  await sim.advance(20_000);
  for (let i = 0; i < 10; i++) {
    expect(await timed(sim, ann.call("open", { chest: ann.get(chests[i]) }))).toBeLessThan(1000);
  }
  expect(ann.stats.snapshots).toBe(1);
});

test.each(["edgeroom.2", "edgeroom.1"])("FL4: after a restart, clients of %s share a tick's bytes", async (wire) => {
  const { sim } = await crowdedRoom(500, {}, "x".repeat(1000));
  const all = Array.from({ length: 30 }, (_, i) => startJoin(sim, `p${i}`, { wire }));
  const clients = await sim.settle(Promise.all(all.map(({ done }) => done)));
  await sim.advance(3000);
  sim.object.evict();
  sim.run((room) => room.spawn("ghost"));
  let most = 0;
  for (let ticks = 0; ticks < 40; ticks++) {
    const before = sim.stats.bytesSent;
    await sim.step();
    most = Math.max(most, sim.stats.bytesSent - before);
  }
  expect(most).toBeGreaterThan(MiB);
  expect(most).toBeLessThan(2.05 * MiB);
  expect(clients.map((client) => [client.stats.snapshots, client.all("ghost").length])).toEqual(all.map(() => [2, 1]));
});

test("FL4: a tick begins only as many snapshots as its work allows", async () => {
  const { sim } = await crowdedRoom(1000, { limits: { tickWork: 1000 } }, "");
  const all = Array.from({ length: 12 }, (_, i) => startJoin(sim, `p${i}`));
  await sim.settle(Promise.all(all.map(({ done }) => done)));
  const together = Object.values(Object.groupBy(all, ({ tookMs }) => tookMs));
  expect(together.map(({ length }) => length)).toEqual([3, 3, 3, 3]);
});

const ASKING = {
  "without acknowledging": ({ link, socket }) => {
    link.tamperUp = (bytes) => (bytes[1] === 1 ? [] : [{ bytes }]);
    socket.send(encodeWire2Message({ kind: "resync" }));
  },
  "while acknowledging": ({ socket }) => socket.send(encodeWire2Message({ kind: "resync" })),
};
const waysOf = (ways) => ["edgeroom.2", "edgeroom.1"].flatMap((wire) => Object.keys(ways).map((way) => [wire, way]));

test.each(waysOf(ASKING))(
  "FL4: a client of %s that asks for snapshots %s gets no more than bytesPerSecond",
  async (wire, way) => {
    const { sim } = await crowdedRoom(200, { bytesPerSecond: 100_000 }, "x".repeat(1000));
    const ann = startJoin(sim, "ann", { wire });
    await sim.settle(ann.done);
    const before = sim.stats.bytesSent;
    for (let ms = 0; ms < 9000; ms += 500) {
      ASKING[way](ann);
      await sim.advance(500);
    }
    expect(sim.stats.bytesSent - before).toBeLessThan(9 * 100_000);
    expect(ann.client.stats.snapshots).toBeGreaterThan(2);
    ann.link.tamperUp = undefined;
    await sim.advance(20_000);
    expect(ann.client.status).toBe("connected");
    expectConverged(sim, ann.client);
  },
);

const RECONNECTING = {
  "cutting the link": ({ link, client }) => client.status === "connected" && link.cut(),
  "skipping a command's number": ({ link, socket, client }) => {
    const quiet = { frame: 0, answered: 0, event: 0, clockMs: 0, viewTick: 0, inputs: [], presses: [] };
    const update = { kind: "update", epoch: client.epoch, ...quiet, commands: [[9, "open", {}, 0]] };
    if (link.socket.readAttachment()?.stage === "seated") socket.send(encodeWire2Message(update));
  },
};

test.each(waysOf(RECONNECTING))("FL4: reconnecting again and again over %s by %s is metered too", async (wire, way) => {
  const { sim } = await crowdedRoom(200, { bytesPerSecond: 50_000 }, "x".repeat(1000));
  const ann = startJoin(sim, "ann", { wire });
  const client = await sim.settle(ann.done);
  const [snapshotBytes, startMs] = [sim.stats.bytesSent, sim.elapsedMs];
  while (sim.elapsedMs < startMs + 30_000) {
    RECONNECTING[way](ann);
    await sim.step();
    ann.link.restore();
  }
  expect(client.stats.snapshots).toBeGreaterThan(4);
  expect(sim.stats.bytesSent).toBeLessThan(30 * 50_000 + 3.1 * snapshotBytes);
});

test("FL1: receipts that go no further do not keep a socket open", async () => {
  const { sim } = await crowdedRoom(1, {}, "x".repeat(100_000));
  const ann = startJoin(sim, "ann");
  ann.link.tamperDown = () => [];
  ann.done.catch(() => {});
  for (const pieces of [1, 2, 2, 1, 0, 99, 2, 2, 2, 2, 2, 2]) {
    expect(sim.object.sockets.size + Number(sim.elapsedMs < 200)).toBe(1);
    await sim.advance(1000);
    ann.socket.send(encodeWire2Message({ kind: "receipt", frame: 1, pieces }));
  }
  await sim.step(2);
  expect(sim.object.loaded.status().rejected).toEqual({ too_slow: 1 });
});

test("RP5: a frame whose pieces come twice or out of order applies, and one that lacks a piece is a lost frame", async () => {
  const { sim, chests } = await crowdedRoom(1);
  const ann = await sim.join("ann");
  let count = 0;
  sim.link(ann).tamperDown = (bytes) => (count++ % 2 ? [{ bytes }, { bytes }] : [{ bytes, laterMs: 5 }]);
  await act(sim, () => Object.assign(chests[0], { label: "a".repeat(90_000) }));
  expect([count, ann.first("chest").label.length, ann.stats.snapshots]).toEqual([22, 90_000, 1]);
  await sim.advance(2000);
  sim.link(ann).tamperDown = (bytes) => (count++ === 30 ? [] : [{ bytes }]);
  await act(sim, () => Object.assign(chests[0], { label: "b".repeat(90_000) }));
  await act(sim, (room) => room.spawn("ghost"));
  await sim.advance(3000);
  expect(ann.stats.snapshots).toBe(2);
  expectConverged(sim, ann);
});

test("FL4: clients of both versions of the wire play in one room", async () => {
  const { sim, chests } = await crowdedRoom(3000);
  const joins = [startJoin(sim, "ann", { wire: "edgeroom.1" }), startJoin(sim, "bob")];
  const frames = joins.map(({ link }) => {
    const sizes = [];
    link.tamperDown = (bytes) => sizes.push(bytes.length) && [{ bytes }];
    return sizes;
  });
  const [ann, bob] = await sim.settle(Promise.all(joins.map(({ done }) => done)));
  expect(frames[0][0], "version 1 has its snapshot in one message").toBeGreaterThan(150_000);
  expect(frames[1][0]).toBeLessThan(9000);
  await sim.settle(Promise.all([ann, bob].map((client) => client.call("open", { chest: client.get(chests[7]) }))));
  await sim.step(2);
  for (const client of [ann, bob]) expectConverged(sim, client);
});

test("FL4, FL9: a snapshot that was asked for ends, beside a large record that changes in every tick", async () => {
  let large;
  const onTick = (room) => {
    if (large) large.label = String(room.tick % 10).repeat(20_000);
  };
  const { sim, chests } = await crowdedRoom(3000, { onTick });
  const ann = startJoin(sim, "ann");
  const client = await sim.settle(ann.done);
  [large] = chests;
  await sim.advance(2000);
  ann.socket.send(encodeWire2Message({ kind: "resync" }));
  await sim.advance(500);
  await act(sim, () => chests.map((chest) => (chest.count = 7)));
  await sim.advance(10_000);
  expect(client.all("chest").filter(({ count }) => count !== 7)).toHaveLength(0);
});

test("FL4: naming entities in commands gets a client no more snapshots than it has paid for", async () => {
  const bytesPerSecond = 100_000;
  const { sim, chests } = await crowdedRoom(50, { bytesPerSecond }, "x".repeat(10_000));
  const ann = startJoin(sim, "ann");
  const client = await sim.settle(ann.done);
  const [before, startMs] = [sim.stats.bytesSent, sim.elapsedMs];
  while (sim.elapsedMs < startMs + 40_000) {
    const { snapshots } = client.stats;
    ann.socket.send(encodeWire2Message({ kind: "resync" }));
    while (client.stats.snapshots === snapshots) await sim.step();
    await sim.settle(Promise.all(chests.map((chest) => client.call("open", { chest: client.get(chest) }))));
  }
  expect((1000 * (sim.stats.bytesSent - before)) / (sim.elapsedMs - startMs)).toBeLessThan(1.2 * bytesPerSecond);
});

test.each(["edgeroom.2", "edgeroom.1"])(
  "FL1: asking for snapshots over %s cannot pile up bytes in flight",
  async (wire) => {
    const { sim } = await crowdedRoom(200, { limits: { stallMs: 120_000 } }, "x".repeat(1000));
    const ann = startJoin(sim, "ann", { wire });
    await sim.settle(ann.done);
    await sim.advance(1000);
    const resync = encodeWire2Message({ kind: "resync" }).slice();
    ann.link.tamperUp = (bytes) => (bytes.length === resync.length ? [{ bytes }] : []);
    const before = sim.stats.bytesSent;
    for (let i = 0; i < 120; i++) {
      ann.socket.send(resync);
      await sim.advance(500);
    }
    expect(sim.stats.bytesSent - before).toBeGreaterThan(MiB / 2);
    expect(sim.stats.bytesSent - before).toBeLessThan(1.25 * MiB);
  },
);

test.each([400, 500])("FL9: traffic returns to what it was after the delay has risen to %i ms", async (delayMs) => {
  let movers = [];
  const { sim, chests } = await crowdedRoom(1000, {
    onTick: () => movers.map((chest) => (chest.y = (chest.y + 0.5) % 4)),
  });
  const ann = startJoin(sim, "ann");
  ann.link.delay(10);
  const client = await sim.settle(ann.done);
  const bytesInFiveSeconds = async () => {
    const before = client.stats.bytesIn;
    await sim.advance(5000);
    return client.stats.bytesIn - before;
  };
  movers = chests;
  const usual = await bytesInFiveSeconds();
  ann.link.delay(delayMs);
  await sim.advance(25_000);
  expect(await bytesInFiveSeconds()).toBeGreaterThan(0.9 * usual);
});
