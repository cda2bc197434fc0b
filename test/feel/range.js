import { defineGame, defineMove, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { walk } from "edgeroom/voxel";

export const SPEED = 5;
export const agent = { radius: 0.3, height: 1.8, step: 1, speed: SPEED };

/** A shooting range: heroes who walk on a floor, and targets that the room moves. */
export const game = defineGame({
  name: "range",
  entities: {
    hero: { ...t.body(), presses: t.int({ volatile: true }) },
    target: { ...t.body(), spin: t.float({ volatile: true }), wobble: t.float({ volatile: true }), hp: t.int() },
    door: t.position(),
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }), dz: t.fixed({ min: -1, max: 1 }), jump: t.trigger(), fire: t.trigger() },
  commands: {
    look: { args: { target: t.ref("target") }, returns: t.optional(t.list(t.float())) },
  },
  materials: { stone: { solid: true } },
});

export const move = defineMove(game, (hero, input, { dt, world }) => {
  walk(world, agent, hero, input, dt);
  if (input.fire) hero.presses++;
});

export function range(options = {}, seed = 1) {
  const rules = defineRoom(game, {
    move,
    world: {
      bounds: { min: [-256, -16, -32], max: [255, 15, 31] },
      viewRadius: 32,
      generate: (chunk) => chunk.fill([-256, -1, -32], [255, -1, 31], "stone"),
    },
    memory: () => ({ shots: [] }),
    onJoin(room, player) {
      player.avatar = room.spawn("hero", { x: 0.5, z: 0.5 }, { owner: player });
    },
    onTick(room, dt) {
      for (const target of room.all("target")) {
        target.x += target.vx * dt;
        target.yaw += target.spin * dt;
        target.wobble += target.spin * dt;
        for (const player of room.players) if (player.input.fire) room.memory.shots.push(room.rewind(player, target));
      }
    },
    commands: {
      look(room, player, { target }) {
        const seen = room.rewind(player, target);
        return seen && [seen.x, seen.yaw, seen.wobble, seen.hp, target.x];
      },
    },
    ...options,
  });
  return testRoom(rules, { seed });
}

/** Joins over a slow link, and lets the client learn what the link is like. */
export async function joinSlowly(sim, id, delayMs, jitterMs = 0) {
  const client = await sim.join(id, { move });
  await sim.step(5);
  sim.link(client).delay(delayMs, jitterMs);
  sim.link(client).cut();
  sim.deliver();
  sim.link(client).restore();
  await sim.advance(2000);
  return client;
}

/** What `read` gives at each frame of a 60 Hz display. */
export async function film(sim, ms, read) {
  const frames = [];
  for (let passed = 0; passed < ms; passed += 16) {
    await sim.advance(16);
    frames.push(read());
  }
  return frames;
}

export const strides = (frames) => frames.slice(1).map((value, index) => value - frames[index]);
