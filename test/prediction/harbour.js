import { defineCommands, defineGame, defineMotion, defineMove, defineRoom, RoomError, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { walk } from "edgeroom/voxel";

export const ARROW_SPEED = 20;
export const BOAT_SPEED = 6;
export const LIFT_SPEED = 3;
export const DOORWAY = { min: [3, 0, -2], max: [3, 2, 2] };
const agent = { radius: 0.3, height: 1.8, step: 0, speed: 5 };
const cell = { x: t.int(), y: t.int(), z: t.int() };

/** A floor with a door, coins, arrows, a boat, and a lift that goes to and fro. */
export const game = defineGame({
  name: "harbour",
  entities: {
    hero: {
      ...t.body(),
      gold: t.int({ min: 0, visibleTo: "owner" }),
      bag: t.map(t.int()),
      boat: t.ref("boat"),
      pet: t.ref("pet"),
      luck: t.int({ visibleTo: "server" }),
    },
    arrow: t.body(),
    lift: t.body(),
    boat: t.body(),
    crate: { ...t.position(), marks: t.list(t.struct({ at: t.fixed() })) },
    coin: { ...t.position(), value: t.int() },
    door: { ...t.position(), open: t.bool() },
    pet: { ...t.position(), name: t.string(), secret: t.int({ visibleTo: "owner" }) },
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }), turn: t.fixed({ min: -1, max: 1 }) },
  commands: {
    build: { args: cell },
    shoot: {},
    take: { args: { coin: t.ref("coin") }, returns: t.int() },
    spend: { args: { gold: t.int() } },
    swing: { args: { door: t.ref("door") } },
    push: { args: { crate: t.ref("crate") } },
    adopt: { args: { names: t.list(t.string()) } },
    rename: { args: { pet: t.ref("pet"), name: t.string() } },
    dash: {},
    look: {
      args: { pet: t.optional(t.ref("pet")), arrow: t.optional(t.ref("arrow")), hero: t.optional(t.ref("hero")) },
      returns: t.float(),
    },
  },
  messages: { parcel: {} },
  events: { shot: {} },
  materials: { stone: { solid: true }, wood: { solid: true } },
});

export const motion = defineMotion(game, {
  arrow(arrow, { dt }) {
    arrow.x += arrow.vx * dt;
  },
  lift(lift, { dt, tick }) {
    lift.vx = Math.floor(tick / 30) % 2 ? -LIFT_SPEED : LIFT_SPEED;
    lift.x += lift.vx * dt;
  },
});

export const move = defineMove(game, (hero, { dx, turn }, { dt, world, get, near }) => {
  const boat = get(hero.boat);
  if (boat) {
    boat.yaw += turn * dt;
    boat.x += Math.sin(boat.yaw) * dx * BOAT_SPEED * dt;
    boat.z += Math.cos(boat.yaw) * dx * BOAT_SPEED * dt;
    return;
  }
  const [lift] = near([hero.x, hero.y, hero.z], 2, "lift");
  if (lift) hero.x += lift.vx * dt;
  walk(world, agent, hero, { dx }, dt);
});

export const shared = defineCommands(game, {
  build(room, _player, { x, y, z }) {
    if (room.world.get(x, y, z)?.solid) throw new RoomError("occupied", "There is a block there.");
    room.world.set(x, y, z, "wood");
  },
  shoot(room, player) {
    const { x, z } = player.avatar;
    room.spawn("arrow", { x, y: 1, z, vx: ARROW_SPEED }, { owner: player });
    room.emit("shot", {});
  },
  take(room, { avatar }, { coin }) {
    avatar.gold += coin.value;
    avatar.bag.set("coins", (avatar.bag.get("coins") ?? 0) + 1);
    avatar.luck = 7;
    room.destroy(coin);
    return avatar.gold;
  },
  spend(room, { avatar }, { gold }) {
    room.world.set(0, 5, 0, "wood");
    room.spawn("coin", { value: gold });
    avatar.gold -= gold;
  },
  swing(room, _player, { door }) {
    door.open = !door.open;
    if (door.open) room.world.vacate(door);
    else room.world.occupy(door, [DOORWAY], "wood");
  },
  push(_room, _player, { crate }) {
    crate.x += 1.003;
    crate.marks = [...crate.marks, { at: crate.x }];
  },
  adopt(room, player, { names }) {
    for (const name of names) player.avatar.pet = room.spawn("pet", { name, secret: 5, x: 0.3333 }, { owner: player });
  },
  rename(_room, _player, { pet, name }) {
    pet.name = name;
  },
  dash(_room, { avatar }) {
    avatar.x += 3;
  },
});

export function harbourRules({ commands, ...options } = {}) {
  return defineRoom(game, {
    move,
    motion,
    world: {
      bounds: { min: [-256, -16, -32], max: [255, 15, 31] },
      viewRadius: 32,
      generate: (chunk) => chunk.fill([-256, -1, -32], [255, -1, 31], "stone"),
    },
    onJoin(room, player) {
      player.avatar = room.spawn("hero", { x: 0.5, z: 0.5 }, { owner: player });
    },
    commands: {
      ...shared,
      look: (room, player, { pet, arrow, hero }) => room.rewind(player, pet ?? arrow ?? hero).x,
      ...commands,
    },
    ...options,
  });
}

export const harbour = (options, seed = 1) => testRoom(harbourRules(options), { seed, strict: true });

export const refuse = () => {
  throw new RoomError("no", "Not now.");
};

/** Joins at 100 ms each way. */
export async function arrive(sim, id, { jitterMs = 30, ...options } = {}) {
  const client = await sim.join(id, { move, motion, predict: shared, ...options });
  await sim.step(5);
  sim.link(client).delay(100, jitterMs);
  sim.link(client).cut();
  sim.deliver();
  sim.link(client).restore();
  await sim.advance(2000);
  return client;
}

/** A line for each callback from now on. */
export function listen(client) {
  const lines = [];
  client.on("spawn", ({ type }) => lines.push(`spawn ${type}`));
  client.on("change", ({ type }, names) => lines.push(`change ${type} ${names.toSorted()}`));
  client.on("despawn", ({ type }, reason) => lines.push(`despawn ${type} ${reason}`));
  client.on("chunk", (at) => lines.push(`chunk ${at}`));
  client.on("error", (error) => lines.push(`error ${error.message}`));
  lines.length = 0;
  return lines;
}
