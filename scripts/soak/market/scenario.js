// One room, in which bots walk, build and pay each other.
import { isDeepStrictEqual } from "node:util";
import { Bot, expectedAudits } from "./bot.js";

const ROOM = "market";

export const market = {
  entry: new URL("./worker.js", import.meta.url),
  makeBot: (number, run, server) => new Bot(number, run, server.roomUrl(ROOM)),
  async audit(server, bots, { faults }) {
    for (const [number, expected] of expectedAudits(bots).entries()) {
      const { result } = await server.admin(ROOM, "/actions/audit", { number });
      if (!isDeepStrictEqual(result, expected)) {
        faults.push(`bot ${number}: expected ${JSON.stringify(expected)}, but the room has ${JSON.stringify(result)}`);
      }
    }
    return [];
  },
};
