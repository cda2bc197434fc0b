import { t } from "edgeroom";
import { expect, test } from "vitest";
import { coinRoom, failNext } from "./coin-room.js";

test.each(["hibernate", "crash"])("CM7: timers fire once and in order after a %s, with nobody there", async (stop) => {
  const sim = coinRoom();
  sim.run((room) => [3, 1, 2].map((value) => room.schedule(60_000 + value, "mint", { value })));
  await sim.step();
  await sim[stop]();
  await sim.advance(59_000);
  expect(sim.hooks("onBoot")).toHaveLength(1);
  await sim.advance(2000);
  expect(sim.object.loaded.status().entities).toBe(3);
  sim.object.lifecycle.alarm();
  await sim.crash();
  sim.object.lifecycle.alarm();
  await sim.advance(60_000);
  expect([sim.values(), sim.object.alarmAtMs]).toEqual([[1, 2, 3], undefined]);
});

test.each([/INSERT.*meta/, /INSERT.*journal/])("CM7: a timer still fires when %s fails at its alarm", async (write) => {
  const sim = coinRoom();
  sim.run((room) => room.schedule(60_000, "mint"));
  await sim.hibernate();
  failNext(sim, write);
  await sim.advance(120_000);
  expect(sim.object.loaded.status().entities).toBe(1);
});

test("CM7, CM4: a timer that throws is spent, and one that is cancelled or names the dead is skipped", async () => {
  const sim = coinRoom();
  sim.trace.script = (room) => room.spawn("coin").missing.field;
  sim.run((room) => {
    const [coin, cancelled] = [room.spawn("coin"), room.schedule(100, "mint")];
    room.schedule(100, "melt", { coin });
    room.schedule(100, "script");
    room.destroy(coin);
    expect([room.unschedule(cancelled), room.unschedule(cancelled)]).toEqual([true, false]);
  });
  await sim.advance(500);
  await sim.crash();
  await sim.advance(60_000);
  expect([sim.values(), sim.logs.map(({ where }) => where)]).toEqual([[], ["actions.script"]]);
});

function withTask(run, limits) {
  const [ids, failures] = [[], []];
  const post = {
    args: { value: t.int() },
    returns: t.int(),
    run: async (args, { id, env }) => run(ids.push(id), args, env),
    done: (room, value) => void room.spawn("coin", { value }),
    failed: (_room, error, args) => void failures.push([error.code ?? error.message, args.value]),
  };
  const sim = coinRoom({ tasks: { post }, limits }, {}, { env: { bonus: 10 } });
  return { sim, ids, failures, id: sim.run((room) => room.startTask("post", { value: 5 })) };
}

const never = () => new Promise(() => {});

test("CM7: a task does not start unless the commit that asked for it succeeds", async () => {
  const { sim, ids } = withTask(() => 1);
  failNext(sim, /INSERT.*journal/);
  await sim.advance(60_000);
  expect(ids).toEqual([]);
});

test("CM7: a task that a crash cut off runs again under the same id, and is done once", async () => {
  const { sim, ids, id } = withTask((attempt, { value }, env) => (attempt === 1 ? never() : value + env.bonus));
  await sim.step(2);
  await sim.crash();
  await sim.advance(120_000);
  expect([ids, sim.values()]).toEqual([[id, id], [15]]);
});

test.each([
  ["throws", () => Promise.reject(new Error("down")), "down"],
  ["hangs", never, "timed_out"],
  ["returns the wrong type", () => "five", "invalid_value"],
])("CM7, FL3: a task that always %s fails after taskAttempts", async (_, run, cause) => {
  const { sim, ids, failures } = withTask(run);
  await sim.advance(300_000);
  expect([ids.length, failures, sim.values(), sim.object.alarmAtMs]).toEqual([5, [[cause, 5]], [], undefined]);
});

test.each([
  [900, []],
  [1200, [["timed_out", 5]]],
])("FL3: an attempt of %i ms against a taskTimeoutMs of 1,000", async (takesMs, expected) => {
  const { promise, resolve } = Promise.withResolvers();
  const { sim, failures } = withTask(() => promise, { taskAttempts: 1, taskTimeoutMs: 1000 });
  await sim.advance(takesMs);
  resolve(7);
  await sim.step(3);
  expect([failures, sim.values().length]).toEqual([expected, 1 - expected.length]);
});
