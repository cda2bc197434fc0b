import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { describe, expect, test } from "vitest";
import { BitReader, BitWriter, writeGamma } from "../../src/base/bits.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import { decodeFrame, encodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { times } from "../room/coin-room.js";
import { diceOf } from "../simulator/dice.js";
import { joinOver } from "./chest-room.js";

const gauges = Object.fromEntries(times(30, (i) => [`gauge${i}`, t.int({ volatile: i % 2 === 0 })]));
const game = defineGame({
  name: "herd",
  entities: {
    beast: {
      ...t.position(),
      yaw: t.angle({ bits: 8, volatile: true }),
      mood: t.enum(["calm", "cross", "asleep"]),
      name: t.string(),
      plan: t.int({ visibleTo: "team" }),
      purse: t.int({ visibleTo: "owner" }),
    },
    engine: gauges,
  },
});

function herdRoom(options = {}) {
  const sim = testRoom(
    defineRoom(game, {
      idleMs: Infinity,
      maxPlayers: 1000,
      onJoin(_room, player) {
        player.team = player.id.startsWith("red") ? "red" : null;
        player.viewAt = [0, 0, 0];
      },
      onTick: (room) => sim.eachTick?.(room),
      ...options,
    }),
    { strict: true },
  );
  sim.object.onLog = () => {};
  return sim;
}

function framesOf(sim, client) {
  const frames = [];
  sim.link(client).onFrame((bytes) => frames.push(Buffer.from(bytes)));
  return frames;
}

/** What a player may see of every entity, rounded as the wire has it. */
function shown(room, playerId, team, within = Infinity) {
  const all = [...room.all("beast"), ...room.all("engine")].sort((a, b) => a.id - b.id);
  const near = all.filter(({ x = 0, z = 0, ownerId }) => ownerId === playerId || Math.hypot(x, z) <= within);
  return near.map(({ x, z, yaw, y: _, plan, purse, ...rest }) => {
    const owns = rest.ownerId === playerId;
    const turn = yaw === undefined ? undefined : Math.round((yaw * 128) / Math.PI) & 255;
    const secrets = { plan: owns || (team && rest.team === team) ? plan : undefined, purse: owns ? purse : undefined };
    return { ...rest, x: x && Math.round(x * 64) + 0, z: z && Math.round(z * 64) + 0, turn, ...secrets };
  });
}

test("the gamma code carries every size of number", () => {
  const numbers = times(34, (power) => [2 ** power, 2 ** power + 1, 2 ** (power + 1) - 1]).flat();
  const writer = new BitWriter();
  for (const number of numbers) writeGamma(writer, number);
  const reader = new BitReader(writer.view(), "bad_frame");
  expect(numbers.map(() => reader.gamma())).toEqual(numbers);
  expect(reader.isAtEnd).toBe(true);
});

describe.each([
  ["everyone sees everything", undefined],
  ["players see what is near", { radius: 12, margin: 0 }],
])("where %s", (_what, interest) => {
  test.each(times(6, (i) => i + 1))(
    "RP10: clients of both wires follow anything in every tick, seed %i",
    async (seed) => {
      const { int, pick, chance } = diceOf(seed);
      const sim = herdRoom({ interest, bytesPerSecond: pick([3000, 262_144]), limits: { unacknowledgedBytes: 4000 } });
      const ids = ["red1", "red2", "loner", "old"];
      const players = [];
      for (const id of ids) players.push(await joinOver(sim, id === "old" ? "edgeroom.1" : "edgeroom.2", id, game));
      const speeds = new Map();
      const stir = (room) => {
        if (chance(0.3)) room.spawn(pick(["beast", "beast", "engine"]), {}, { owner: pick([null, ...ids]) });
        for (const beast of room.all("beast")) {
          if (chance(0.15)) speeds.set(beast, chance(0.3) ? 0 : int(-40, 40) / 32);
          beast.x = Math.max(-20, Math.min(20, beast.x + (speeds.get(beast) ?? 0)));
          beast.yaw += speeds.get(beast) ?? 0;
          if (chance(0.02)) beast[pick(["plan", "purse"])]++;
          if (chance(0.02)) Object.assign(beast, pick([{ mood: pick(["calm", "asleep"]) }, { name: `${room.tick}` }]));
          if (chance(0.005)) room.teleport(beast, [int(-15, 15), 0, int(-9, 9)]);
          if (chance(0.005)) room.setOwner(beast, pick([null, ...ids]));
          if (chance(0.01)) room.destroy(beast);
        }
        for (const engine of room.all("engine")) {
          for (let i = 0; i < 3; i++)
            engine[`gauge${int(0, 29)}`] += pick([1, -1, 5000, 2 ** 30 - 1, 1 - 2 ** 30, 2 ** 40]);
          if (chance(0.02)) room.destroy(engine);
        }
        if (chance(0.01)) room.player("loner").team = pick(["red", null]);
      };
      for (let round = 0; round < 8; round++) {
        const { link } = pick(players);
        sim.eachTick = stir;
        await sim.step(int(5, 20));
        if (chance(0.5)) link.stall();
        await sim.step(int(5, 50));
        link.restore();
        if (chance(0.3)) await sim.hibernate();
        await sim.step(int(1, 10));
        sim.eachTick = undefined;
        await sim.step(60);
        for (const { client } of players) {
          const { playerId } = client;
          const team = sim.run((room) => room.player(playerId).team);
          const expected = sim.run((room) => shown(room, playerId, team, interest?.radius));
          expect(shown(client, playerId, team), playerId).toEqual(expected);
          expect(client.stats.rejected).toEqual({});
        }
      }
    },
  );

  test("a steady mover costs under two bytes a tick, and one at rest nothing", async () => {
    const sim = herdRoom({ interest: interest && { radius: 1000 } });
    const movers = sim.run((room) => times(600, () => room.spawn("beast")).filter((_, i) => i % 3 === 0));
    const ann = await sim.join("ann");
    sim.eachTick = ({ tick }) => {
      for (const [i, beast] of movers.entries()) {
        Object.assign(beast, { x: 9 * Math.cos(i + tick / 30), z: 9 * Math.sin(i + tick / 30), yaw: tick / 30 });
      }
    };
    await sim.step(4);
    const frames = framesOf(sim, ann);
    await sim.step(20);
    expect(Buffer.concat(frames).length).toBeLessThan(20 * 2 * movers.length);
  });

  test("DS2: a change that is not theirs to see shows in nobody's bytes", async () => {
    const bytesOf = async (secret) => {
      const sim = herdRoom({ interest });
      const clients = [await sim.join("red1"), await sim.join("red2"), await sim.join("loner")];
      const [mine, other] = sim.run((room) => [room.spawn("beast", {}, { owner: "red1" }), room.spawn("beast")]);
      const frames = clients.map((client) => framesOf(sim, client));
      sim.eachTick = ({ tick }) => {
        mine.x += 0.125;
        other.name = `${tick}`;
        if (secret && tick % 3 === 0) mine[secret]++;
      };
      await sim.step(30);
      const [, mate, stranger] = frames.map((each) => Buffer.concat(each).toString("hex"));
      return { mate, stranger };
    };
    const quiet = await bytesOf();
    expect(await bytesOf("purse")).toEqual(quiet);
    expect((await bytesOf("plan")).stranger).toBe(quiet.stranger);
  });
});

test("DS2: how an entity moved before it came into view shows in no byte", async () => {
  const bytesOf = async (path) => {
    const sim = herdRoom({ interest: { radius: 10, margin: 0 } });
    const beast = sim.run((room) => room.spawn("beast", { x: 30 }));
    const frames = framesOf(sim, await sim.join("ann"));
    sim.eachTick = () => Object.assign(beast, { x: path.shift() ?? beast.x - 1 });
    await sim.step(10);
    return Buffer.concat(frames).toString("hex");
  };
  expect(await bytesOf([12, 11, 10])).toBe(await bytesOf([30, 25, 10]));
});

describe("a section that does not fit", () => {
  async function walking() {
    const sim = herdRoom();
    sim.run((room) => times(9, () => room.spawn("beast")));
    const ann = await sim.join("ann");
    sim.eachTick = (room) => {
      for (const beast of room.all("beast")) beast.x += beast.id / 4;
    };
    await sim.step(5);
    return { sim, ann, link: sim.link(ann) };
  }
  const withMotion = (bytes, change) => {
    const frame = decodeFrame(bytes);
    return [{ bytes: frame.motion ? encodeFrame({ ...frame, motion: change(frame.motion) }).slice() : bytes }];
  };

  test("RP4: a section of another tick, or for an earlier life of a slot, moves nothing", async () => {
    const { sim, ann, link } = await walking();
    let old;
    link.tamperDown = (bytes) => withMotion(bytes, (motion) => (old ??= motion.slice()));
    await sim.step();
    const before = ann.all("beast").map(({ x }) => x);
    await sim.step();
    expect(ann.all("beast").map(({ x }) => x)).toEqual(before);
    expect(ann.stats.rejected).toEqual({ motion: 1 });
    link.tamperDown = undefined;
    await sim.step(20);
    expect(shown(ann, "ann")).toEqual(sim.run((room) => shown(room, "ann")));
  });

  test("RP3: no damage to a section makes up an entity or a value outside its type, or throws", async () => {
    const { int, chance } = diceOf(7);
    const { sim, ann, link } = await walking();
    const errors = [];
    ann.on("error", (error) => errors.push(error));
    link.tamperDown = (bytes) =>
      withMotion(bytes, (motion) => {
        if (chance(0.2)) return Uint8Array.from(times(int(0, 40), () => (chance(0.5) ? 0 : int(0, 255))));
        const damaged = motion.slice();
        damaged[int(0, damaged.length - 5)] ^= 1 << int(0, 7);
        return damaged;
      });
    for (let step = 0; step < 3000; step++) {
      await sim.step();
      const sound = ({ x, yaw, mood }) => Number.isFinite(x + yaw) && ["calm", "cross", "asleep"].includes(mood);
      expect(ann.all("beast").filter(sound)).toHaveLength(9);
    }
    expect(errors).toEqual([]);
    expect(ann.stats.snapshots).toBeGreaterThan(100);
  });
});

describe("a crowd", () => {
  test("FL1: 500 clients send at most 500 acknowledgements and heartbeats a second, and none is held back", async () => {
    const sim = herdRoom();
    const beast = sim.run((room) => room.spawn("beast"));
    const clients = await sim.settle(Promise.all(times(500, (i) => joinThrough(game, sim.network(`p${i}`), {}))));
    sim.eachTick = () => void beast.x++;
    await sim.advance(2000);
    const received = () => sim.object.loaded.status().messagesReceived;
    const [before, ticksBehind] = [received(), new Set()];
    for (let step = 0; step < 120; step++) {
      await sim.step();
      ticksBehind.add(beast.x - clients[step].first("beast").x);
    }
    const heartbeats = 500 / 5;
    expect((received() - before) / 6 + heartbeats).toBeLessThanOrEqual(500);
    expect([...ticksBehind]).toEqual([0]);
  });

  test("entities keep their class from boot to boot, so that a game's code stays fast", async () => {
    const sim = herdRoom();
    const classOf = () => sim.run((room) => Object.getPrototypeOf(room.first("beast") ?? room.spawn("beast")));
    const first = classOf();
    await sim.hibernate();
    expect(classOf()).toBe(first);
  });
});
