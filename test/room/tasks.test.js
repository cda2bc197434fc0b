import { RoomError, t } from "edgeroom";
import { expect, test } from "vitest";
import { coinRoom, times } from "./coin-room.js";

/** A room whose task does `work`, with a virtual `sleep`, and what became of each run. */
function errands(work, limits) {
  const seen = { runs: [], done: [], failed: [] };
  const errand = {
    args: { n: t.int() },
    run({ n }, context) {
      seen.runs.push({ n, ...context });
      return work({ n, sleep, ...context });
    },
    done: (_room, _result, { n }) => void seen.done.push(n),
    failed: (_room, error) => void seen.failed.push(error.code),
  };
  const sim = coinRoom({ tasks: { errand }, limits });
  const clock = sim.network("endpoint");
  const sleep = (ms) => new Promise((resolve) => clock.setTimer(resolve, ms));
  const start = (count) => sim.run((room) => times(count, (n) => room.startTask("errand", { n })));
  return { sim, start, ...seen };
}

test("CM7: a thousand tasks run six at a time, in order, and none times out while it waits", async () => {
  let [running, most] = [0, 0];
  const { sim, start, runs, done, failed } = errands(async ({ sleep }) => {
    most = Math.max(most, ++running);
    await sleep(1000);
    running--;
  });
  start(1000);
  await sim.advance(200_000);
  expect({ most, runs: runs.length, failed }).toEqual({ most: 6, runs: 1000, failed: [] });
  expect(done).toEqual(times(1000, (n) => n));
  expect(runs.filter(({ signal }) => signal.aborted)).toEqual([]);
  expect(sim.errors).toEqual([]);
});

test("CM7: a room whose tasks wait for a place rests, and an attempt that times out is aborted and gives its place up", async () => {
  const { sim, start, runs } = errands(() => new Promise(() => {}), { runningTasks: 1 });
  start(2);
  await sim.advance(2000);
  const { tick } = sim.object.loaded.status();
  await sim.advance(27_000);
  expect(sim.object.loaded.status().tick).toBe(tick);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([false]);
  await sim.advance(1500);
  expect(runs.map(({ n }) => n)).toEqual([0, 1]);
  expect(runs[0].signal.reason).toMatchObject({ code: "timed_out" });
  await sim.crash();
  expect(runs[1].signal.aborted, "an attempt ends with its boot").toBe(true);
});

test("CM7: an attempt that fails because it was aborted does not use up the next", async () => {
  const work = ({ signal }) => new Promise((_resolve, reject) => signal.addEventListener("abort", reject));
  const { sim, start, runs, failed } = errands(work, { taskTimeoutMs: 500, taskAttempts: 3 });
  start(1);
  await sim.advance(10_000);
  expect({ runs: runs.length, failed }).toEqual({ runs: 3, failed: ["timed_out"] });
});

test.each([
  [true, 1],
  [false, 5],
])("CM7: a RoomError with final %s is tried %i times", async (final, attempts) => {
  const { sim, start, runs, failed } = errands(() => Promise.reject(new RoomError("declined", "No funds.", { final })));
  start(1);
  await sim.advance(60_000);
  expect({ runs: runs.length, failed }).toEqual({ runs: attempts, failed: ["declined"] });
});
