import { expect, test } from "vitest";
import { act, chestRoom, expectConverged, keyOf, tap, watch } from "./chest-room.js";

const set = (sim, target, values) => act(sim, () => Object.assign(target, values));
const playerOf = (sim, id) => sim.run((room) => room.player(id));
const secrets = { plan: "the-plan", contents: "the-contents", trap: "the-trap" };

test("DS1: an entity enters at the radius and leaves past the margin, so the edge does not flicker", async () => {
  const sim = chestRoom();
  const ann = await sim.join("ann");
  const chest = await act(sim, (room) => room.spawn("chest", { x: 30, y: 900 }));
  const seen = [];
  for (const x of [21, 20, 21, 24, 24.5, 21, -20]) {
    await set(sim, chest, { x });
    seen.push(ann.get(chest) !== undefined);
  }
  expect(seen).toEqual([false, true, true, true, false, false, true]);
});

test("DS1: height limits the view, and one with no centre has only what it owns and what has no position", async () => {
  const sim = chestRoom({ interest: { radius: 20, height: 5 }, onJoin() {} });
  const ann = await sim.join("ann");
  await act(sim, (room) => {
    room.spawn("score");
    room.spawn("ghost", { x: 900, shownTo: "nobody" }, { owner: "ann" });
    for (const y of [-6, 5, 6]) room.spawn("chest", { y });
  });
  expect(["score", "ghost", "chest"].map((type) => ann.all(type).length)).toEqual([1, 1, 0]);
  await set(sim, playerOf(sim, "ann"), { viewAt: [0, 0, 0] });
  expect(ann.all("chest")).toMatchObject([{ y: 5 }]);
});

test("DS1: the rule is asked only about candidates, and one that throws or writes denies", async () => {
  const [asked, logged] = [new Set(), []];
  const ghost = (_room, entity) => {
    asked.add(entity.x);
    if (entity.x === 1) throw new Error("oops");
    if (entity.x === 2) entity.count++;
    return true;
  };
  const sim = chestRoom({ visible: { ghost } });
  sim.object.onLog = ({ where }) => logged.push(where);
  const ann = await sim.join("ann");
  await act(sim, (room) => [1, 2, 3, 99].map((x) => room.spawn("ghost", { x })));
  expect(ann.all("ghost")).toMatchObject([{ x: 3 }]);
  expect([...asked].sort()).toEqual([1, 2, 3]);
  expect(logged).toContain("visible.ghost");
});

test("DS2: a field reaches only its audience, and the others get no frame for it", async () => {
  const sim = chestRoom();
  const clients = [await sim.join("ann"), await sim.join("bob"), await sim.join("cat")];
  for (const id of ["ann", "bob"]) await set(sim, playerOf(sim, id), { team: "red" });
  const taps = clients.map((client) => tap(sim, client));
  const chest = await act(sim, (room) => room.spawn("chest", secrets, { owner: "ann" }));
  const heard = taps.map((frames) => Object.keys(secrets).filter((name) => frames[0].text.includes(secrets[name])));
  expect(heard).toEqual([["plan", "contents"], ["plan"], []]);
  for (const name of Object.keys(secrets)) await set(sim, chest, { [name]: "changed" });
  expect(taps.map((frames) => frames.length)).toEqual([3, 2, 1]);
  await set(sim, chest, { count: 1, contents: "again" });
  expect(taps[2][1]).toMatchObject({ motion: expect.any(Uint8Array), entities: [] });
  expect([clients[2].get(chest).count, taps[2][1].text.includes("again")]).toEqual([1, false]);
  for (const client of clients) expectConverged(sim, client);
});

test("DS2: nothing mentions an entity that was never disclosed, nor a server field's name", async () => {
  const sim = chestRoom();
  const ann = await sim.join("ann");
  const frames = tap(sim, ann);
  const hidden = await act(sim, (room) => [room.spawn("ghost", { shownTo: "red" }), room.spawn("chest", { x: 99 })]);
  await act(sim, (room) => hidden.map((entity) => room.reset(entity)));
  await act(sim, (room) => hidden.map((entity) => room.destroy(entity)));
  expect(frames).toEqual([]);
  await sim.crash();
  await sim.advance(2000);
  expect(frames[0].text).toContain("contents");
  expect(frames[0].text).not.toContain("trap");
});

test.each([262_144, 1])(
  "DS3: a new owner gets the contents in that tick, and the old one's clear (%i bytes a second)",
  async (bytesPerSecond) => {
    const sim = chestRoom({ bytesPerSecond });
    const chest = await act(sim, (room) => room.spawn("chest", secrets, { owner: "ann" }));
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    const frames = tap(sim, ann);
    sim.run((room) => room.setOwner(chest, "bob"));
    sim.tick();
    sim.deliver();
    expect(bob.get(chest)).toMatchObject({ ownerId: "bob", contents: "the-contents" });
    expect(ann.get(chest)).not.toHaveProperty("contents");
    await set(sim, chest, { contents: "later", label: "x" });
    expect(frames.map(({ text }) => text).join()).not.toContain("later");
  },
);

test("DS3: team fields follow the viewer's team, the owner's and the entity's own", async () => {
  const sim = chestRoom();
  await sim.join("ann");
  const bob = await sim.join("bob");
  const chest = await act(sim, (room) => room.spawn("chest", secrets, { owner: "ann" }));
  const team = (id, name) => (room) => Object.assign(room.player(id), { team: name });
  const own = (name) => (room) => room.setTeam(chest, name);
  const knows = [];
  for (const change of [team("bob", "red"), team("ann", "red"), own("blue"), team("bob", "blue"), own(null)]) {
    await act(sim, change);
    knows.push("plan" in bob.get(chest));
  }
  expect(knows).toEqual([false, true, false, true, false]);
});

test("DS4: a command that names a hidden or distant entity fails exactly as for one that is gone", async () => {
  const sim = chestRoom();
  const ann = await sim.join("ann");
  const ghosts = await act(sim, (room) => [{}, { shownTo: "red" }, { x: 99 }].map((each) => room.spawn("ghost", each)));
  const chest = await act(sim, (room) => [room.spawn("chest"), room.destroy(ghosts[0])][0]);
  const keys = [...ghosts.map(keyOf), { ...keyOf(chest), type: "ghost" }, { type: "ghost", id: 999, generation: 1 }];
  const refusal = (ghost) => ann.call("poke", { ghost }).catch(({ code, message }) => `${code}: ${message}`);
  const refusals = await sim.settle(Promise.all(keys.map(refusal)));
  expect([...new Set(refusals)]).toEqual([expect.stringMatching(/^stale_entity/)]);
  expect(ghosts.map(({ count }) => count)).toEqual([0, 0, 0]);
});

test.each([
  ["moving it", "out_of_range", (ghost, _ann, away) => Object.assign(ghost, { x: away ? 99 : 0 })],
  ["moving the viewer", "out_of_range", (_ghost, ann, away) => Object.assign(ann.avatar, { z: away ? -99 : 0 })],
  ["changing the viewer's team", "hidden", (_ghost, ann, away) => Object.assign(ann, { team: away ? "blue" : "red" })],
])("hiding an entity by %s gives one despawn, and undoing it a current spawn", async (_how, reason, hide) => {
  const sim = chestRoom();
  const ann = await sim.join("ann");
  const player = await set(sim, playerOf(sim, "ann"), { team: "red" });
  const ghost = await act(sim, (room) => room.spawn("ghost", { shownTo: "red" }));
  const lines = watch(ann, "ghost");
  await act(sim, () => hide(ghost, player, true));
  await set(sim, ghost, { count: 7 });
  await act(sim, () => hide(ghost, player, false));
  expect([lines, ann.get(ghost).count]).toEqual([[`despawn ${reason}`, "spawn"], 7]);
});

test("the interest grid finds entities on both sides of zero and of its cells' borders", async () => {
  const sim = chestRoom({ interest: { radius: 8, margin: 0 } });
  const ann = await sim.join("ann");
  const spots = [-17, -16, -8.5, -8, -1, -0.5, -0, 8, 15, 16, 512, -512];
  await act(sim, (room) => spots.flatMap((x) => spots.map((z) => room.spawn("chest", { x, z }))));
  for (const at of spots) {
    await set(sim, playerOf(sim, "ann"), { viewAt: [at, 0, -0.5] });
    const near = spots.flatMap((x) => spots.filter((z) => Math.hypot(x - at, z + 0.5) <= 8).map((z) => `${x},${z}`));
    const places = (chests) => chests.map(({ x, z }) => `${x},${z}`).sort();
    expect(places(ann.all("chest"))).toEqual(near.sort());
    expect(places(sim.run((room) => room.near([at, 0, -0.5], 8, "chest")))).toEqual(near);
  }
});
