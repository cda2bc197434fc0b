// play.ts: joins from Node, and takes the nearest coin
import { join } from "edgeroom/client";
import { distance, game } from "./game.ts";

const url = process.argv[2] ?? "http://localhost:8787/rooms/lobby";

try {
  const room = await join(game, url, { name: "Robot" });
  try {
    room.onEvent("rewarded", ({ gold }) => console.log(`+${gold}`));
    const hero = room.avatar;
    const coin = hero && room.all("coin").sort((a, b) => distance(hero, a) - distance(hero, b))[0];
    console.log(coin ? `I have ${await room.call("take", { coin })} gold.` : "I see no coin.");
  } finally {
    await room.leave();
  }
} catch (error) {
  console.error(`${url}: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
