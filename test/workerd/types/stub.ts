// Compiled by routes.test.js, and never run.
import type { DurableObjectNamespace } from "@cloudflare/workers-types/index.ts";
import { defineGame, defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";

const game = defineGame({ name: "duel", entities: {}, settings: { level: t.int() } });
const rules = defineRoom(game, {
  actions: { offer: { args: { gold: t.int() }, run() {} }, wipe: { args: {}, run() {} } },
});
export const Room = roomObject(rules);

interface Env {
  ROOMS: DurableObjectNamespace<InstanceType<typeof Room>>;
  PASSWORD: string;
}

export async function use(env: Env): Promise<boolean> {
  const stub = env.ROOMS.getByName("a");
  await stub.act("offer", { gold: 1 });
  await stub.act("wipe");
  // @ts-expect-error gold is a number
  await stub.act("offer", { gold: "1" });
  // @ts-expect-error the arguments are missing
  await stub.act("offer");
  // @ts-expect-error there is no such action
  await stub.act("steal", {});
  // @ts-expect-error level is a number
  await stub.create({ level: "high" });
  return stub.create({ level: 2 }, { mode: "duel" });
}

export default createApp<Env>({
  binding: "ROOMS",
  authenticate: ({ token, env }) => (token === env.PASSWORD ? { playerId: "ann" } : null),
});
