// play.ts
import { join } from "edgeroom/client";
import { game, move } from "./game.ts";

const room = await join(game, "http://localhost:8787/rooms/lobby", { name: "Ann", move });
room.on("despawn", (entity, reason) => console.log(entity.type, reason));
room.onEvent("rewarded", ({ gold }) => console.log(`+${gold}`));
const [coin] = room.all("coin");
if (coin) console.log(await room.call("take", { coin }));
await room.leave();
