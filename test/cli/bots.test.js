import { defineGame, t } from "edgeroom";
import { afterAll, beforeAll, expect, test } from "vitest";
import { randomValues } from "../../src/cli/random-values.ts";
import { checkFields } from "../../src/schema/values.ts";
import { seededRandom } from "../../src/testing/random.ts";
import { startWorker } from "../workerd/harness.js";
import { shell } from "./run.js";

const source = `
import { defineGame, defineMove, defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";

const game = defineGame({
  name: "unseen",
  entities: { ship: { ...t.position(), secret: t.int({ visibleTo: "server" }) } },
  avatar: "ship",
  input: { thrust: t.fixed({ min: 1, max: 2 }), fire: t.trigger() },
  commands: { hail: { args: { ship: t.ref("ship"), words: t.string({ max: 3 }) } } },
  joinArgs: { side: t.enum(["red", "blue"]) },
});
export const Room = roomObject(defineRoom(game, {
  maxPlayers: 3,
  move: defineMove(game, (ship, input) => { ship.x += input.thrust; }),
  onJoin(room, player) { player.avatar = room.spawn("ship", {}, { owner: player }); },
  commands: { hail() {} },
}));
export default createApp({ binding: "ROOMS" }).route("/strict", createApp({ binding: "ROOMS", audience: "ships" }));
`;

let server;
beforeAll(async () => {
  server = await startWorker({ source });
});
afterAll(() => server?.stop());

test("bots play a game whose source they do not have, report what they saw, and leave", async () => {
  const options = ["-n", "4", "-s", "3", "--tokens", "--args", '{"side":"red"}', "--call", "hail"];
  const report = await shell().json("bots", server.roomUrl("load"), ...options);
  expect([report.joined, report.refused, report.dropped]).toEqual([3, { room_full: 1 }, {}]);
  expect(Object.keys(report.commands)).toEqual(["ok"]);
  for (const times of ["joinMs", "tickIntervalMs", "roundTripMs", "commandMs"]) {
    expect(report[times].count, times).toBeGreaterThan(0);
  }
  expect(Math.min(report.bytesInPerSecond, report.bytesOutPerSecond)).toBeGreaterThan(0);
  expect(await server.admin("load")).toMatchObject({ players: 0, entities: 3 });
});

test("bots say why they cannot play", async () => {
  const { refusal } = shell();
  expect(await refusal("bots", server.roomUrl("shut"))).toMatch(/unauthorized/);
  expect(await refusal("bots", server.roomUrl("shut"), "--tokens", "--call", "wave")).toMatch(/"wave".*hail/);
});

test("bots sign their tokens for the audience that they are given", async () => {
  const { json, refusal } = shell();
  const args = ["bots", `${server.url}/strict/rooms/aud`, "-n", "1", "-s", "1", "--args", '{"side":"red"}'];
  expect(await refusal(...args, "--tokens")).toMatch(/names no audience.*--audience/);
  expect(await json(...args, "--audience", "ships")).toMatchObject({ joined: 1 });
});

test("random input is valid for every kind of field", () => {
  const far = t.int({ min: 2 ** 50 });
  const input = {
    ...{ far, flag: t.bool(), press: t.trigger(), small: t.int({ min: -3, max: -2 }), float: t.float() },
    ...{ open: t.fixed(), narrow: t.fixed({ min: 0.25, max: 0.5 }), angle: t.angle(), id: t.uuid() },
    ...{ text: t.string({ max: 1 }), bytes: t.bytes({ max: 2 }), choice: t.enum(["a", "b"]), target: t.ref("thing") },
    nested: t.list(t.struct({ maybe: t.optional(far) }), { max: 2 }),
  };
  const fields = defineGame({ name: "all", entities: { thing: {} }, input }).$.schema.input;
  const chance = { random: seededRandom(1), refs: (type) => [{ type, id: 1, generation: 1 }] };
  const drawn = Array.from({ length: 200 }, () => checkFields(fields, randomValues(fields, chance), "input"));
  expect(new Set(drawn.map(({ small }) => small))).toEqual(new Set([-3, -2]));
});
