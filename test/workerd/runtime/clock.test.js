import { expect, onTestFinished, test, vi } from "vitest";
import { ObjectPlatform } from "../../../src/worker/platform.ts";

// Local workerd's clock runs by itself. Fake timers move it only to each timer's whole millisecond, as production does.
test("HB1 CM7 a timer or an alarm for a fractional deadline does not come before it", () => {
  vi.useFakeTimers({ now: 1000 });
  onTestFinished(() => vi.useRealTimers());
  const times = [];
  const platform = new ObjectPlatform({ storage: { setAlarm: (atMs) => times.push(atMs) } }, {}, "clock");
  platform.setAlarm(1005.4);
  platform.setAlarm(900);
  platform.setTimer(() => times.push(platform.now()), 0.4);
  vi.runAllTimers();
  expect(times).toEqual([1006, 1001, 1001]);
  expect(platform.sql.rowsWritten, "each alarm is billed as a row").toBe(2);
});
