import { createHash } from "node:crypto";
import { defineGame, defineMove, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { walk } from "edgeroom/voxel";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  bodyAt,
  box,
  covered,
  DT,
  editsIn,
  flyer,
  frontier,
  holdsFor,
  materials,
  meadow,
  steps,
  swimmer,
  twins,
  walker,
} from "./worlds.js";

const FRICTION = 25;
const slider = { ...walker, friction: FRICTION };
const standing = () => ({ ...bodyAt(0.5, 0, 0.5), grounded: true });
const AT_REST = { vx: 0, vy: 0, vz: 0 };

/** Gives the body one impulse and lets it go on for `seconds`. Gives the greatest height that it reached. */
function knock(world, agent, body, impulse, { rate = 20, seconds = 3, steering = {} } = {}) {
  let highest = body.y;
  for (let step = 0; step < seconds * rate; step++) {
    walk(world, agent, body, step === 0 ? { ...steering, impulse } : steering, 1 / rate);
    highest = Math.max(highest, body.y);
  }
  return highest;
}

function lake() {
  const world = meadow();
  world.fill([-20, 0, -20], [20, 19, 20], "water");
  return world;
}

/** A hash of every bit of 24,000 steps by all kinds of agent, over rough ground with ponds. */
function hashOfWandering(moreInput) {
  let seed = 1;
  const below = (count) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % count;
  };
  const pick = (...choices) => choices[below(choices.length)];
  const world = meadow(12);
  for (let i = 0; i < 70; i++) {
    const min = [below(21) - 12, below(7) - 4, below(21) - 12];
    const max = min.map((low) => low + below(5));
    world.fill(min, max, pick("stone", "water", "water", "air"));
  }
  const hash = createHash("sha256");
  for (let run = 0; run < 200; run++) {
    const abilities = {
      speed: pick(5, 0.7, 90),
      step: below(3),
      gravity: pick(25, 0, 1000),
      jumpHeight: pick(1.25, 4),
    };
    const agent = { ...pick(walker, swimmer, flyer), ...abilities };
    const body = bodyAt(below(160) / 8 - 10, below(12) - 3, below(140) / 7 - 10);
    const dt = pick(1 / 20, 1 / 60, 0.3);
    for (let turn = 0; turn < 20; turn++) {
      const input = {
        dx: pick(0, 1, -0.3, -7),
        dz: pick(0, -1, 0.6),
        jump: below(4) === 0,
        dy: pick(undefined, -1, 0.4),
      };
      if (below(5) === 0) Object.assign(body, { vx: 9, vy: pick(12, -90, 5000), vz: -3 });
      for (let step = 0; step < 6; step++) {
        walk(world, agent, body, { ...input, ...moreInput }, dt);
        hash.update(Float64Array.of(body.x, body.y, body.z, body.vx, body.vy, body.vz, Number(body.grounded)));
      }
    }
  }
  return hash.digest("hex");
}

test("without friction or an impulse, walk gives the bits that were recorded before it had either", () => {
  const recorded = "a1b29b9a4c1c15b5dbb56f6a7d3022b5616f97dcf2a899fb3ed4feaa423fe9e2";
  expect(hashOfWandering({})).toBe(recorded);
  expect(hashOfWandering({ impulse: [0, 0, 0] }), "an impulse of nothing changes nothing").toBe(recorded);
});

describe.each([10, 20, 60])("at %i ticks a second", (rate) => {
  test("a knock carries a body speed² / (2 × friction) cells in a straight line, and then it is exactly at rest", () => {
    const world = meadow();
    const body = standing();
    knock(world, slider, body, [6, 0, -8], { rate, seconds: 0.2 });
    expect(body, "half way through").toMatchObject({ vx: expect.closeTo(3, 9), vz: expect.closeTo(-4, 9) });
    knock(world, slider, body, undefined, { rate, seconds: 0.3 });
    expect(body).toEqual({ ...standing(), x: expect.closeTo(0.5 + 1.2, 9), z: expect.closeTo(0.5 - 1.6, 9) });
    expect(steps(world, slider, { ...body }, {}, 20)).toEqual(body);
  });

  test.each([
    ["with", [10, 0, 0], { x: 2, z: 0 }],
    ["against", [-10, 0, 0], { x: -2, z: 0 }],
    ["across", [0, 0, 10], { x: 0, z: 2 }],
  ])("a runner who is knocked %s their way ends as far from where they would have been", (_way, impulse, offset) => {
    const world = meadow();
    const steering = { dx: 1 };
    const knocked = steps(world, slider, standing(), steering, 10);
    const spared = { ...knocked };
    knock(world, slider, knocked, impulse, { rate, steering });
    knock(world, slider, spared, undefined, { rate, steering });
    expect(spared.vx).toBe(5);
    expect(knocked).toEqual({
      ...spared,
      x: expect.closeTo(spared.x + offset.x, 9),
      z: expect.closeTo(spared.z + offset.z, 9),
    });
  });

  test("a knock upwards lifts a standing body, which goes as far through the air and lands", () => {
    const body = standing();
    expect(knock(meadow(), slider, body, [10, 10, 0], { rate })).toBeCloseTo(2, 9);
    expect(body).toEqual({ ...standing(), x: expect.closeTo(2.5, 9) });
  });

  test("a flyer is knocked in a straight line, and hovers where it stops", () => {
    const body = bodyAt(0, 10, 0);
    knock(meadow(), { ...flyer, friction: FRICTION }, body, [6, -8, 0], { rate });
    expect(body).toEqual(bodyAt(expect.closeTo(1.2, 9), expect.closeTo(8.4, 9), 0));
  });

  test("a swimmer is knocked as far as on land, up from the bottom too, and sinks to rest", () => {
    const agent = { ...swimmer, friction: FRICTION };
    const body = standing();
    knock(lake(), agent, body, [10, 0, 0], { rate });
    expect(body).toEqual({ ...standing(), x: expect.closeTo(2.5, 9) });
    expect(knock(lake(), agent, body, [0, 10, 0], { rate })).toBeCloseTo(2, 9);
    expect(body).toMatchObject({ ...AT_REST, y: 0, grounded: true });
  });

  test("a sinking body that cannot swim is knocked downwards, and then sinks as before", () => {
    const body = { ...bodyAt(0.5, 15, 0.5), vy: -2 };
    knock(lake(), slider, body, [0, -10, 0], { rate, seconds: 1 });
    expect(body).toMatchObject({ y: expect.closeTo(15 - 2 - 2, 9), vy: -2 });
  });

  test("a body that is steered into a wall slides along it no further than in the open, and comes to rest", () => {
    const world = meadow();
    world.fill([1, 0, -9], [1, 3, 9], "stone");
    const steering = { dx: 1 };
    const body = steps(world, slider, standing(), steering, 10);
    knock(world, slider, body, [0, 0, 10], { rate, steering, seconds: 0.5 });
    expect(body).toEqual({ ...standing(), x: 0.6875, z: expect.closeTo(2.5, 9) });
  });
});

test("friction is also how fast a body gets up to speed and stops, and with 0 it glides", () => {
  const world = meadow();
  const body = standing();
  expect(steps(world, slider, body, { dx: 1 }, 2).vx).toBeCloseTo(2.5);
  const { x, vx } = steps(world, slider, body, { dx: 1 }, 3);
  expect(vx).toBe(5);
  expect(steps(world, slider, body, {}, 5)).toEqual({ ...standing(), x: expect.closeTo(x + 0.5) });
  const puck = standing();
  knock(world, { ...walker, friction: 0 }, puck, [2, 0, 0], { steering: { dz: 1 } });
  expect(puck).toEqual({ ...standing(), x: expect.closeTo(6.5), vx: 2 });
});

test("a body with friction still jumps as high, climbs a step from a standstill, and swims out of a pond", () => {
  const world = meadow();
  expect(knock(world, slider, standing(), undefined, { steering: { jump: true } })).toBeCloseTo(1.25, 1);
  world.fill([1, 0, -2], [24, 0, 2], "stone");
  expect(steps(world, slider, { ...standing(), x: 0.6875 }, { dx: 1 }, 10)).toMatchObject({ y: 1, vx: 5 });
  const pond = meadow();
  pond.fill([-3, -5, -3], [3, -1, 3], "water");
  const agent = { ...swimmer, friction: FRICTION };
  const body = steps(pond, agent, bodyAt(0.5, -5, 0.5), { dx: 1, jump: true }, 60);
  expect(steps(pond, agent, body, {}, 20)).toMatchObject({ ...AT_REST, y: 0, grounded: true });
});

test("a thin wall, a ceiling and a loading chunk stop the hardest knock, and none of it is kept", () => {
  const world = meadow();
  world.fill([5, 0, -9], [5, 3, 9], "glass");
  world.fill([-9, 4, -9], [9, 4, 9], "glass");
  const body = steps(world, slider, standing(), { impulse: [1e300, 1e300, 0] }, 1);
  expect(body).toMatchObject({ ...AT_REST, x: 4.6875, y: 2.1875 });
  const atFrontier = steps(frontier("loading"), slider, standing(), { impulse: [900, 0, 0] }, 1);
  expect(atFrontier).toEqual({ ...standing(), x: 15.6875 });
});

test("no knock takes a body into a block, and every body comes to rest afterwards", async () => {
  const bounds = box([-6, -4, -6], [6, 12, 6]);
  const speed = fc.oneof(fc.integer({ min: -20, max: 20 }), fc.integer({ min: -2000, max: 2000 }));
  const share = fc.constantFrom(0, 1, -0.4);
  const input = fc.record({ dx: share, dz: share, jump: fc.boolean(), impulse: fc.tuple(speed, speed, speed) });
  const inputs = fc.array(input, { minLength: 15, maxLength: 15 });
  const someAgent = fc.tuple(fc.constantFrom(walker, swimmer, flyer), fc.constantFrom(undefined, 8, 40, 5000));
  const edits = editsIn(box([-6, -4, -6], [6, 5, 6]), 40, 3);
  await holdsFor(40, edits, someAgent, inputs, (someEdits, [kind, friction], moves) => {
    const { world, plain } = twins(bounds, someEdits);
    const agent = { ...kind, friction };
    const body = bodyAt(0.5, 8, 0.5);
    for (const move of moves.flatMap((first) => [first, { ...first, impulse: undefined }])) {
      walk(world, agent, body, move, DT);
      expect(covered(body, agent).some((cell) => plain.blocks(cell))).toBe(false);
    }
    expect(steps(world, agent, body, {}, 400)).toMatchObject(AT_REST);
    expect(steps(world, agent, { ...body }, {}, 1)).toEqual(body);
  });
});

test.each([{}, { jump: true, dx: 1 }])("adding to the velocity is the same as an impulse, steering %o", (steering) => {
  const world = meadow();
  const byImpulse = steps(world, slider, standing(), { ...steering, impulse: [7, 3, -2] }, 1);
  expect(steps(world, slider, { ...standing(), vx: 7, vy: 3, vz: -2 }, steering, 1)).toEqual(byImpulse);
  expect(byImpulse.vy, "a jump adds to the knock").toBeCloseTo(3 - 25 * DT + (steering.jump ? Math.sqrt(62.5) : 0));
});

test("without friction an impulse lasts one step, except that gravity has to undo a lift", () => {
  const world = meadow();
  const body = standing();
  expect(knock(world, walker, body, [10, 10, 0])).toBeCloseTo(2, 9);
  expect(body).toEqual({ ...standing(), x: 0.5 + 10 * DT });
  const inWind = steps(world, walker, standing(), { dx: 1, impulse: [-2, 0, 0] }, 20);
  expect(inWind).toEqual({ ...standing(), x: expect.closeTo(3.5), vx: 3 });
  const hovering = bodyAt(0, 10, 0);
  knock(world, flyer, hovering, [0, 10, 0]);
  expect(hovering).toEqual(bodyAt(0, 10 + 10 * DT, 0));
});

test.each([
  [{ input: { impulse: [1, Number.NaN, 0] } }, "walk's impulse must be three finite numbers, not [1, NaN, 0]"],
  [{ input: { impulse: [1, 2] } }, "walk's impulse must be three finite numbers"],
  [{ input: { impulse: { x: 1, y: 0, z: 0 } } }, "walk's impulse must be three finite numbers"],
  [{ agent: { friction: -1 } }, "An agent's friction must be from 0 to 1000000, not -1"],
  [{ agent: { friction: "25" } }, "An agent's friction must be from 0 to 1000000"],
  [{ fields: { vz: Number.NaN } }, "A body's vz must be"],
])("walk refuses %j, and leaves the body as it was", ({ input, agent, fields }, message) => {
  const body = { ...standing(), ...fields };
  expect(() => walk(meadow(), { ...slider, ...agent }, body, { dx: 1, ...input }, DT)).toThrow(
    expect.objectContaining({ code: "invalid_value", message: expect.stringContaining(message) }),
  );
  expect(body).toEqual({ ...standing(), ...fields });
});

test("a command knocks an avatar back, its player sees it land in the same place, and the room parks", async () => {
  const game = defineGame({
    name: "shoves",
    materials,
    entities: { hero: t.body() },
    avatar: "hero",
    input: { dx: t.fixed({ min: -1, max: 1 }) },
    commands: { shove: {} },
  });
  const bounds = box([-16, -16, -16], [15, 15, 15]);
  const move = defineMove(game, (hero, input, { world, dt }) => walk(world, slider, hero, input, dt));
  const sim = testRoom(
    defineRoom(game, {
      move,
      world: { bounds, generate: (chunk) => chunk.fill(bounds.min, [15, -1, 15], "stone") },
      onJoin(room, player) {
        player.avatar = room.spawn("hero", {}, { owner: player });
      },
      commands: {
        shove(_room, { avatar }) {
          avatar.vx += 10;
          avatar.vy += 5;
        },
      },
    }),
  );
  const ann = await sim.join("ann");
  await sim.settle(ann.call("shove"));
  await sim.advance(8000);
  expect(ann.avatar).toMatchObject({ ...AT_REST, x: expect.closeTo(2, 1), y: 0, grounded: true });
  expect(ann.pose(ann.avatar).x).toBeCloseTo(2, 1);
  expect(sim.stats.parked).toBe(true);
});

test.each([true, false, 3])("a game whose own input has impulse: %s walks as if it had none", (impulse) => {
  const [body, plain] = [standing(), standing()];
  walk(meadow(), slider, body, { dx: 1, impulse }, DT);
  walk(meadow(), slider, plain, { dx: 1 }, DT);
  expect(body).toEqual(plain);
});
