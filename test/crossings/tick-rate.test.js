import { expect, test } from "vitest";
import { coast, coastRules, game, predictionOf } from "./coast.js";

test("PR1: a predicted call is not held up by a deploy that lowers the tick rate before its answer", async () => {
  const { rooms, port } = coast({ tickRate: 60 });
  const ann = await port.join("ann", predictionOf(game));
  await rooms.advance(3000);
  rooms.link(ann).cut();
  await port.redeploy(coastRules({ tickRate: 10 }));
  const answer = ann.call("earn");
  rooms.link(ann).restore();
  while (ann.stats.snapshots < 2) await rooms.step();
  const backAtMs = port.elapsedMs;
  expect(ann.avatar.gold).toBe(1);
  expect(await rooms.settle(answer)).toBe(1);
  expect(port.elapsedMs - backAtMs).toBeLessThan(400);
});
