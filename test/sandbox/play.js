import { testRoom } from "edgeroom/testing";
import { move } from "../../src/sandbox/game.ts";
import { rules } from "../../src/sandbox/rules.ts";

/** A sandbox room with Ann and Bob in it, and short ways to arrange and watch them. */
export async function openSandbox(seed = 1) {
  const sim = testRoom(rules, { seed });
  const ann = await sim.join("ann", { name: "Ann", move });
  const bob = await sim.join("bob", { name: "Bob", move });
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
