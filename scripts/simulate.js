// Runs the simulator over a range of seeds, and prints those that fail.

import { Command } from "commander";
import { wholeNumber } from "../src/cli/arguments.ts";
import { counted, withProgress } from "../src/cli/terminal.ts";
import { simulateRooms } from "../test/simulator/rooms/story.js";
import { simulate } from "../test/simulator/story.js";

const whole = wholeNumber(1, 999_999_999);
const program = new Command("npm run simulate --")
  .description("Plays a room under seeded faults, and checks it against a model.")
  .argument("[seeds]", "how many seeds to run", whole, 1000)
  .option("--from <seed>", "the first seed", whole, 1)
  .option("--rooms", "play several rooms, with mail and travel between them")
  .option("--trace", "print each fault as it happens, and a failure's stack")
  .parse();
const [count] = program.processedArgs;
const { from, rooms, trace } = program.opts();
const play = rooms ? simulateRooms : simulate;

// Most of a run's errors are injected, and their stacks only cost time.
if (!trace) Error.stackTraceLimit = 0;
const failed = [];
const before = process.cpuUsage();
await withProgress("seeds", async (bar) => {
  if (!trace) bar.start(count);
  for (let seed = from; seed < from + count; seed++) {
    try {
      await play(seed, trace ? console.log : undefined);
    } catch (error) {
      failed.push(seed);
      const clearLine = process.stdout.isTTY ? "\r\x1b[K" : "";
      console.log(`${clearLine}seed ${seed}:`, trace ? error : error.message.split("\n")[0]);
    }
    bar.update(seed - from + 1);
  }
});

const { user, system } = process.cpuUsage(before);
const eachMs = ((user + system) / 1000 / count).toFixed(1);
console.log(`${counted(count, "seed")} from ${from}: ${failed.length} failed, at ${eachMs} ms of CPU each.`);
if (failed.length > 0) {
  console.log(`To watch one: npm run simulate -- 1${rooms ? " --rooms" : ""} --from ${failed[0]} --trace`);
  process.exitCode = 1;
}
