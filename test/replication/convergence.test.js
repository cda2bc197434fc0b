// Seeded stories of a busy room. FUZZ_RUNS sets how many seeds each one gets.
import { expect, test } from "vitest";
import { decodeFrame, encodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { seededRandom } from "../../src/testing/random.ts";
import { act, chestRoom, expectConverged, world } from "./chest-room.js";

const seeds = Array.from({ length: Number(process.env.FUZZ_RUNS ?? 4) }, (_, i) => i + 1);
const small = { ...world, bounds: { min: [-16, -16, -16], max: [15, 15, 15] }, viewRadius: 128 };

function dice(seed) {
  const random = seededRandom(seed);
  const below = (count) => Math.floor(random() * count);
  return { below, pick: (items) => items[below(items.length)] };
}

function meddle(room, { below, pick }) {
  const place = () => ({ x: below(60) - 30, z: below(60) - 30 });
  const cell = () => [below(32) - 16, 0, below(32) - 16];
  const team = () => pick(["red", "blue", null]);
  const chest = pick(room.all("chest")) ?? room.spawn("chest");
  pick([
    () => room.spawn(pick(["chest", "ghost"]), place()),
    () => room.spawn("chest", place(), { owner: pick(room.players) }),
    () => room.destroy(chest),
    () => Object.assign(chest, place()),
    () => Object.assign(chest, { count: below(2 ** 40), mood: pick(["shut", "open"]) }),
    () => Object.assign(chest, { [pick(["label", "plan", "contents", "trap"])]: `text ${below(99)}` }),
    () => room.all("chest").map((each) => each.y++),
    () => room.setOwner(chest, pick([...room.players, null])),
    () => room.setTeam(chest, team()),
    () => room.reset(chest),
    () => Object.assign(pick(room.players), { team: team() }),
    () => Object.assign(pick(room.players).avatar, place()),
    () => Object.assign(pick(room.all("ghost")) ?? {}, { shownTo: team() ?? "" }),
    () => room.world.set(...cell(), pick(["wood", "glass"])),
    () => room.world.occupy(room.spawn("score"), [{ min: [0, 5, 0], max: [below(16), 5, 0] }], "wood"),
  ])();
}

async function play(sim, die, ticks) {
  for (let tick = 0; tick < ticks; tick++) {
    sim.run((room) => [meddle(room, die), meddle(room, die), meddle(room, die)]);
    await sim.step();
  }
}

const floorOf = ({ world }) => Array.from({ length: 1024 }, (_, i) => world.get((i & 31) - 16, 0, (i >> 5) - 16)?.name);

test.each(seeds)(
  "RP10, RP5: replicas converge after frames are lost, repeated, reordered and rationed (seed %i)",
  async (seed) => {
    const die = dice(seed);
    const sim = chestRoom({ world: small, bytesPerSecond: seed % 2 ? 600 : 100_000, limits: { tombstones: 4 } }, seed);
    const clients = [await sim.join("ann"), await sim.join("bob"), await sim.join("cat")];
    const [, lossy, slow] = clients.map((client) => sim.link(client));
    lossy.tamperDown = (bytes) =>
      Array.from({ length: die.pick([0, 1, 1, 1, 1, 1, 1, 2]) }, () => ({ bytes, laterMs: die.below(150) }));
    await play(sim, die, 50);
    slow.stall();
    await play(sim, die, 80);
    slow.restore();
    await play(sim, die, 50);
    lossy.tamperDown = undefined;
    await sim.advance(25_000);
    for (const client of clients) {
      expectConverged(sim, client);
      expect(floorOf(client)).toEqual(sim.run(floorOf));
    }
    expect([clients[0].stats.rejected, clients[2].stats.rejected]).toEqual([{}, {}]);
  },
);

function mutate(original, { below, pick }) {
  const bytes = [...original];
  const at = below(bytes.length);
  pick([
    () => bytes.splice(at, 1, bytes[at] ^ (1 << below(8))),
    () => bytes.splice(at, 1, pick([0, 1, 0x7f, 0x80, 0xc0, 0xff])),
    () => bytes.splice(at, 1 + below(4)),
    () => bytes.splice(at, 0, 0xff, 0xff, 0xff, below(128)),
    () => bytes.splice(at),
  ])();
  return Uint8Array.from(bytes);
}

/** Most damage to a frame breaks its MessagePack. This puts it inside a binary section, where it reaches the codecs. */
function mutateSection(bytes, die) {
  const frame = decodeFrame(bytes);
  const part = frame.chunks && die.below(2) ? "chunks" : "records";
  return frame[part] ? new Uint8Array(encodeFrame({ ...frame, [part]: mutate(frame[part], die) })) : bytes;
}

test.each(seeds)("RP3: damaged frames neither throw nor hang, and a new snapshot mends all (seed %i)", async (seed) => {
  const die = dice(seed);
  const sim = chestRoom({ world: small }, seed);
  const ann = await sim.join("ann");
  ann.on("change", (entity) => ann.pose(entity));
  ann.on("error", (error) => expect.soft(error).toBeUndefined());
  sim.link(ann).tamperDown = (bytes) => {
    const whole = decodeFrame(bytes).kind === "changes" && die.below(4) === 0;
    return [{ bytes: die.below(3) ? bytes : (whole ? mutate : mutateSection)(bytes, die) }];
  };
  await play(sim, die, 300);
  expect(ann.stats.snapshots).toBeGreaterThan(1);
  sim.link(ann).tamperDown = undefined;
  // Frames have no checksum, so a chunk that was damaged and still decoded is mended only by its next version.
  sim.link(ann).cut();
  await act(sim, (room) => room.world.fill([-16, 9, -16], [15, 9, 15], "stone"));
  await act(sim, (room) => room.world.fill([-16, 9, -16], [15, 9, 15], "wood"));
  sim.link(ann).restore();
  await sim.advance(8000);
  expectConverged(sim, ann);
  expect(floorOf(ann)).toEqual(sim.run(floorOf));
});

test.each(seeds)("RP3: a snapshot that is damaged anywhere neither throws nor hangs (seed %i)", async (seed) => {
  const die = dice(seed);
  const sim = chestRoom({ world: small, graceMs: 600_000 }, seed);
  for (let round = 0; round < 25; round++) {
    const ann = await sim.join("ann");
    await play(sim, die, 1);
    let damaged = 0;
    sim.link(ann).tamperDown = (bytes) => [{ bytes: damaged++ === 0 ? mutate(bytes, die) : bytes }];
    sim.link(ann).cut();
    await sim.step();
    sim.link(ann).restore();
    await sim.advance(1500);
    expect(damaged).toBeGreaterThan(0);
  }
  expectConverged(sim, await sim.join("ann"));
});
