import { testRoom } from "edgeroom/testing";
import { expect, onTestFinished } from "vitest";
import { motion, move } from "../../src/sandbox/movement.ts";
import { shared } from "../../src/sandbox/predicted.ts";
import { rules } from "../../src/sandbox/rules.ts";

export const rulesWith = (changes) => ({ ...rules, $: { ...rules.$, ...changes } });

/** A sandbox room with Ann and Bob in it, and short ways to arrange and watch them. */
export async function openSandbox(seed = 1) {
  const sim = testRoom(rules, { seed });
  const ann = await sim.join("ann", { name: "Ann", move });
  const bob = await sim.join("bob", { name: "Bob", move });
  return scene(sim, ann, bob);
}

/** The same, with players who predict as the page does, at 100 ms each way with jitter. */
export async function openLaggingSandbox(seed = 1) {
  // Sending the whole view would take most of each test's time.
  const nearSighted = rulesWith({ world: { ...rules.$.world, viewRadius: 24 } });
  const sim = testRoom(nearSighted, { seed, strict: true });
  const play = scene(sim, await joinLagging(sim, "Ann"), await joinLagging(sim, "Bob"));
  return {
    ...play,
    async place(client, point) {
      await play.place(client, point);
      await sim.advance(600);
    },
  };
}

export async function joinLagging(sim, name) {
  const client = await sim.join(name.toLowerCase(), { name, move, motion, predict: shared });
  const errors = [];
  client.on("error", (error) => errors.push(error));
  onTestFinished(() => expect(errors).toEqual([]));
  await sim.step(5);
  // A new connection measures the link at once.
  sim.link(client).delay(100, 30);
  sim.link(client).cut();
  sim.deliver();
  sim.link(client).restore();
  await sim.advance(2000);
  return client;
}

/** The corrections that a client is given from now on. */
export function correctionsOf(client) {
  const corrections = [];
  client.on("correction", ({ entity, fields }) => corrections.push({ type: entity.type, fields }));
  return corrections;
}

export const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });

function scene(sim, ann, bob) {
  return {
    sim,
    ann,
    bob,
    call: (client, name, args) => sim.settle(client.call(name, args)),
    materialAt: (x, y, z) => sim.run((room) => room.world.get(x, y, z).name),
    async place(client, point) {
      sim.run((room) => room.teleport(room.player(client.playerId).avatar, point));
      await sim.step(5);
    },
    async until(check, maxTicks = 400) {
      for (let ticks = 0; !check(); ticks++) {
        if (ticks === maxTicks) throw new Error(`Still false after ${maxTicks} ticks: ${check}`);
        await sim.step();
      }
    },
  };
}

export const heroNamed = (client, name) => client.all("hero").find((hero) => hero.name === name);

export const leadersOf = (client) => client.first("leaderboard").leaders.map(({ name, gold }) => `${name} ${gold}`);

/** Puts a player beside a coin of this value to take it, and gives the gold that they then have. */
export async function takeCoin(sim, client, value) {
  const coin = client.all("coin").find((coin) => coin.value === value);
  sim.run((room) => room.teleport(room.player(client.playerId).avatar, [coin.x, coin.y - 0.9, coin.z]));
  const gold = await sim.settle(client.call("take", { coin }));
  await sim.step();
  return gold;
}
