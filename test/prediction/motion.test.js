import { defineMotion } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { film, strides } from "../feel/range.js";
import { ARROW_SPEED, arrive, BOAT_SPEED, game, harbour, harbourRules, motion, move } from "./harbour.js";

const SEEDS = [1, 2, 3, 4, 5];
const FRAME_S = 0.016;
const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
const heroOf = (client, id) => client.all("hero").find(({ ownerId }) => ownerId === id);

test.each(SEEDS)(
  "PR1, PR2: an arrow is one object that flies from the frame of the call, and never stalls or jumps (seed %i)",
  async (seed) => {
    const sim = harbour({}, seed);
    const ann = await arrive(sim, "ann");
    ann.setInput({ dx: seed % 2 });
    await film(sim, 300 + 16 * seed, () => ann.pose(ann.avatar));
    for (let shot = 0; shot < 3; shot++) {
      const answer = ann.call("shoot");
      const arrow = ann.all("arrow").at(-1);
      const start = ann.pose(arrow).x;
      expect(Math.abs(start - ann.pose(ann.avatar).x), "it starts within a step of the avatar").toBeLessThanOrEqual(
        0.25,
      );
      const speeds = strides([start, ...(await film(sim, 700, () => ann.pose(arrow).x))]).map(
        (each) => each / FRAME_S / ARROW_SPEED,
      );
      await answer;
      expect(Math.min(...speeds)).toBeGreaterThan(0.4);
      for (const speed of speeds.slice(12)) expect(speed, "from before its answer").toBeCloseTo(1, 0.8);
      expect(ann.all("arrow")).toHaveLength(shot + 1);
      expect(ann.get(sim.run((room) => room.all("arrow").at(-1)))).toBe(arrow);
    }
    expect(ann.stats.corrections).toBe(0);
  },
);

test("PR2: another player's arrow is drawn ahead of the room by a client with motion, and behind it by one without", async () => {
  const sim = harbour();
  const [ann, bob] = [await arrive(sim, "ann"), await arrive(sim, "bob", { motion: undefined })];
  const arrow = sim.run((room) => room.spawn("arrow", { vx: ARROW_SPEED }));
  await sim.advance(500);
  for (const stride of strides(await film(sim, 500, () => ann.pose(ann.get(arrow)).x)))
    expect(stride).toBeCloseTo(ARROW_SPEED * FRAME_S, 2);
  expect(ann.pose(ann.get(arrow)).x).toBeGreaterThan(arrow.x);
  expect(bob.pose(bob.get(arrow)).x).toBeLessThan(arrow.x);
});

test("PR2: a spectator with no avatar draws motion evenly", async () => {
  const sim = harbour({ onJoin() {} });
  const arrow = sim.run((room) => room.spawn("arrow", { vx: 1 }));
  const eve = await arrive(sim, "eve", { move: undefined });
  for (const stride of strides(await film(sim, 1000, () => eve.pose(eve.get(arrow)).x)))
    expect(stride).toBeCloseTo(FRAME_S, 2);
  expect(eve.pose(eve.get(arrow)).x).toBeGreaterThan(arrow.x);
});

test("PR2: rewind gives what a client steps ahead as it is now, also after hibernation", async () => {
  let lag;
  const look = (room, player, { arrow }) => (lag = arrow.x - room.rewind(player, arrow).x);
  const sim = harbour({ commands: { look } });
  const [ann, bob] = [await arrive(sim, "ann"), await arrive(sim, "bob", { motion: undefined })];
  await sim.hibernate();
  sim.run((room) => room.spawn("arrow", { vx: ARROW_SPEED }));
  await sim.advance(1000);
  await sim.settle(ann.call("look", { arrow: ann.first("arrow") }));
  expect(lag).toBe(0);
  await sim.settle(bob.call("look", { arrow: bob.first("arrow") }));
  expect(lag).toBeGreaterThan(ARROW_SPEED * 0.2);
});

test.each(SEEDS)("PR2: a rider of a lift that turns round stays on it, with no corrections (seed %i)", async (seed) => {
  const sim = harbour({}, seed);
  const ann = await arrive(sim, "ann");
  sim.run((room) => room.spawn("lift", { x: 0.3141, z: 0.5 }));
  await sim.advance(1000);
  const before = ann.stats.corrections;
  const lift = ann.first("lift");
  const offset = () => ann.pose(ann.avatar).x - ann.pose(lift).x;
  const offsets = await film(sim, 6000, offset);
  expect(Math.max(...offsets) - Math.min(...offsets)).toBeLessThan(1 / 64);
  for (const dx of [0.3, -0.3, 0]) {
    ann.setInput({ dx });
    await film(sim, 400, offset);
  }
  expect(Math.abs(offset())).toBeLessThan(2);
  expect(ann.stats.corrections).toBe(before);
});

test("PR2: stepping onto a lift from the ground brings no correction", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  sim.run((room) => room.spawn("lift", { x: 10.3141, z: 0.5 }));
  await sim.advance(500);
  ann.setInput({ dx: 1 });
  const speeds = strides(await film(sim, 4000, () => ann.pose(ann.avatar).x)).map((each) => Math.round(each / FRAME_S));
  expect(speeds.includes(8) || speeds.includes(2), "the lift has carried her").toBe(true);
  expect(ann.stats.corrections).toBe(0);
});

/** Ann drives, Bob is her passenger, and Eve watches. */
async function boatForTwo(seed, options) {
  const sim = harbour({}, seed);
  const clients = [];
  for (const id of ["ann", "bob", "eve"]) clients.push(await arrive(sim, id, options));
  const boat = sim.run((room) => {
    const [driver, passenger] = [room.player("ann").avatar, room.player("bob").avatar];
    driver.boat = room.spawn("boat", { x: 5.4321, y: 1, z: 0.1234, yaw: 0.777 }, { owner: "ann" });
    room.attach(driver, driver.boat, [0, 0.5, 1]);
    room.attach(passenger, driver.boat, [0, 0.5, -1]);
    return room.get(driver.boat);
  });
  await sim.advance(1000);
  return { sim, clients, boat };
}

test.each([...SEEDS.map((seed) => [seed, motion]), [6, undefined]])(
  "PR2, PR3: a driver and a passenger have no corrections, and never leave the boat on any screen (seed %i)",
  async (seed, motion) => {
    const { sim, clients, boat } = await boatForTwo(seed, { motion, jitterMs: motion ? 30 : 0 });
    const [ann, bob] = clients;
    bob.setInput({ dx: 1 });
    const look = () => {
      for (const client of clients) {
        const { x, y, z, yaw } = client.pose(client.get(boat));
        const seat = (side) => ({ x: x + side * Math.sin(yaw), y: y + 0.5, z: z + side * Math.cos(yaw) });
        expect(gap(client.pose(heroOf(client, "ann")), seat(1))).toBeLessThan(1e-9);
        expect(gap(client.pose(heroOf(client, "bob")), seat(-1))).toBeLessThan(1e-9);
      }
      return ann.pose(ann.get(boat));
    };
    const start = look();
    ann.setInput({ dx: 1 });
    const frames = await film(sim, 112, look);
    expect(gap(frames.at(-1), start), "the boat answers before the room has heard").toBeGreaterThan(0);
    for (const input of [{ turn: 1 }, { turn: -0.5 }, { dx: 0, turn: 0 }, { dx: 1 }, { dx: 0 }, {}]) {
      ann.setInput(input);
      frames.push(...(await film(sim, 700, look)));
    }
    const fastest = Math.max(...frames.slice(1).map((pose, i) => gap(pose, frames[i]))) / FRAME_S;
    expect(fastest).toBeLessThan(BOAT_SPEED * 1.01);
    const coasting = frames.slice(-80);
    expect(gap(coasting[0], coasting.at(-1)), "a boat that has stopped is not drawn back along its way").toBeLessThan(
      1e-6,
    );
    expect(gap(frames.at(-1), boat)).toBeLessThan(1e-6);
    expect(clients.map(({ stats }) => stats.corrections)).toEqual([0, 0, 0]);
  },
);

test("PR3: a rider who is attached to a lift is on it on every screen", async () => {
  const sim = harbour();
  const clients = [await arrive(sim, "ann"), await arrive(sim, "bob"), await arrive(sim, "eve", { motion: undefined })];
  sim.run((room) => room.attach(room.player("ann").avatar, room.spawn("lift", { z: 9 }), [1, 0, 0]));
  await sim.advance(300);
  await film(sim, 4000, () => {
    for (const client of clients)
      expect(client.pose(heroOf(client, "ann")).x - client.pose(client.first("lift")).x).toBeCloseTo(1, 9);
  });
  expect(clients.map(({ stats }) => stats.corrections)).toEqual([0, 0, 0]);
});

test("PR3: rewind puts a passenger where the viewer drew the boat", async () => {
  const { sim, clients } = await boatForTwo(1);
  const [ann, bob, eve] = clients;
  ann.setInput({ dx: 1 });
  await sim.advance(1000);
  for (const client of [bob, eve]) {
    const drawn = client.pose(heroOf(client, "bob")).x;
    expect(await sim.settle(client.call("look", { hero: heroOf(client, "bob") }))).toBeCloseTo(drawn, 2);
  }
});

test("a stalled link stops what is drawn ahead", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  sim.run((room) => room.spawn("arrow", { vx: 1 }));
  await sim.advance(500);
  sim.link(ann).stall();
  const frames = await film(sim, 2000, () => ann.pose(ann.first("arrow")).x);
  expect(frames.at(-1)).toBe(frames.at(-40));
  expect(frames.at(-1) - frames[0]).toBeLessThan(1);
});

test("a correction names the tick, the entity, and each field's predicted and true value", async () => {
  const sim = harbour();
  const ann = await arrive(sim, "ann");
  const corrections = [];
  ann.on("correction", (correction) => corrections.push(correction));
  const tick = sim.run((room) => {
    room.first("hero").z += 2;
    return room.tick + 1;
  });
  const frames = await film(sim, 1000, () => ann.pose(ann.avatar).z);
  expect(corrections).toEqual([{ tick, entity: ann.avatar, fields: { z: { predicted: 0.5, actual: 2.5 } } }]);
  expect(ann.stats.corrections).toBe(1);
  expect(Math.max(...strides(frames)), "it is spread out").toBeLessThan(0.5);
});

test("a motion that differs from the room's is traced to its field", async () => {
  const sim = harbour();
  const falling = {
    arrow: (arrow, context) => {
      motion.arrow(arrow, context);
      arrow.y -= 0.25;
    },
  };
  const ann = await arrive(sim, "ann", { motion: falling });
  const traced = new Set();
  ann.on("correction", ({ entity, fields }) => traced.add(`${entity.type}.${Object.keys(fields)}`));
  void ann.call("shoot");
  await sim.advance(1000);
  expect(traced).toEqual(new Set(["arrow.y"]));
});

test("in the room, motion runs after commands and before move", async () => {
  const order = [];
  const sim = harbour({
    motion: { arrow: () => void order.push("motion") },
    move: () => void order.push("move"),
    onTick: () => void order.push("onTick"),
  });
  const ann = await sim.join("ann");
  await sim.settle(ann.call("shoot"));
  expect(order.slice(order.indexOf("motion")).slice(0, 3)).toEqual(["motion", "move", "onTick"]);
});

test("motion may write only its entity's volatile fields, and move only those of what its player owns", async () => {
  let crate;
  const sim = testRoom(
    harbourRules({
      motion: {
        arrow: () => {
          crate.x += 1;
        },
        pet: (pet) => {
          pet.name = "Max";
        },
        lift: (lift) => {
          lift.x += 1;
        },
      },
      move(hero, _input, { near }) {
        hero.x += 1;
        for (const boat of near([0, 0, 0], 1000, "boat")) boat.z += 1;
      },
    }),
  );
  const [pet, lift, mine, theirs] = sim.run((room) => {
    crate = room.spawn("crate");
    room.spawn("arrow");
    return [
      room.spawn("pet"),
      room.spawn("lift"),
      room.spawn("boat", {}, { owner: "ann" }),
      room.spawn("boat", { x: 500 }),
    ];
  });
  await sim.join("ann");
  await sim.step(3);
  expect({ crate: crate.x, pet: pet.name, theirs: theirs.z }).toEqual({ crate: 0, pet: "", theirs: 0 });
  expect(Math.min(lift.x, mine.z)).toBeGreaterThan(2);
  expect(new Set(sim.errors.map(({ where, code }) => `${where} ${code}`))).toEqual(
    new Set(["motion.arrow read_only", "motion.pet read_only", "move read_only"]),
  );
  expect(sim.errors.find(({ where }) => where === "motion.pet").message).toMatch(/^pet\.name cannot be written/);
});

test("DS2: what move reads of a hidden entity is not sent", async () => {
  const bytesBeside = async (lifts) => {
    const sim = harbour({
      visible: { lift: () => false },
      move: (hero, _input, { near }) => {
        hero.x += near([0, 0, 0], 99).length && 1;
      },
    });
    sim.run((room) => Array.from({ length: lifts }, () => room.spawn("lift")));
    const ann = await sim.join("ann", { move, motion });
    await sim.step(10);
    return ann.stats.bytesIn;
  };
  expect(await bytesBeside(3)).toBe(await bytesBeside(0));
});

test.each([
  [{ dragon() {} }, /motion.*dragon/],
  [{ arrow: null }, /motion\.arrow must be a function/],
  [() => {}, /motion/],
])("defineMotion, the rules and join refuse %o", async (motion, message) => {
  expect(() => defineMotion(game, motion)).toThrow(message);
  expect(() => harbourRules({ motion })).toThrow(message);
  await expect(harbour().join("ann", { motion })).rejects.toThrow(message);
});

test("a boat does not jump when it is given to a player who is already steering", async () => {
  const sim = harbour();
  const boat = sim.run((room) => room.spawn("boat", { x: 4 }));
  const ann = await arrive(sim, "ann");
  ann.setInput({ dx: 1 });
  sim.run((room) => {
    room.setOwner(boat, "ann");
    room.player("ann").avatar.boat = boat;
  });
  const places = [];
  for (let frame = 0; frame < 60; frame++) {
    await sim.advance(16);
    places.push(ann.pose(ann.get(boat)).z);
  }
  const strides = places.slice(1).map((z, frame) => z - places[frame]);
  expect(places.at(-1)).toBeGreaterThan(4);
  expect(Math.max(...strides)).toBeLessThan(0.5);
});
