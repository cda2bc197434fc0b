import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "../workerd/harness.js";
import { shell } from "./run.js";

test("history prints a long map's change as a splice, and does not take a map with the key $at for one", async () => {
  const server = await startWorker({ entry: new URL("history-worker.js", import.meta.url) });
  onTestFinished(() => server.stop());
  const stock = (...names) => server.admin("store", "/actions/stock", { names });
  await server.admin("store", "/create", {});
  await stock("$at");
  await stock(..."abcdefghijklmnopqrs");
  await stock("last");

  const { stdout, stderr } = await shell().run("history", server.roomUrl("store"));
  expect(stderr).toBe("");
  expect(stdout).toContain('stock {} -> {"$at":1}\n');
  expect(stdout).toContain('stock [] at 20 -> [["last",1]] at 20\n');
});
