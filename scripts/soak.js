// Plays bots against real workerd on loopback while killing it, and then audits every acknowledged command.
// The kills fill the first 60% of the run. The rest is one process, which lives long enough for a leak to show.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { InvalidArgumentError, program } from "commander";
import { startWorker, until } from "../test/workerd/harness.js";
import { Bot, expectedAudits } from "./soak/bot.js";
import { MOST_BOTS } from "./soak/game.js";
import { judgeMemory, residentMiB } from "./soak/memory.js";

const ROOM = "market";
const KILLING_SHARE = 0.6;

const wholeNumber = (least, most) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

const options = program
  .name("npm run soak --")
  .description("Kills a local workerd amid bots, and checks that no acknowledged command is lost or doubled.")
  .option("--seconds <count>", "how long the bots play", wholeNumber(20, 86_400), 600)
  .option("--bots <count>", "how many there are", wholeNumber(1, MOST_BOTS), 100)
  .option("--kills <count>", "how often workerd gets SIGKILL", wholeNumber(0, 10_000), 24)
  .parse()
  .opts();

/** Samples the present process's memory each second until a time. */
async function watch(server, untilMs) {
  const samples = [];
  do {
    await sleep(Math.max(0, Math.min(1000, untilMs - Date.now())));
    samples.push(await residentMiB(server.pid));
  } while (Date.now() < untilMs);
  return samples;
}

async function killRepeatedly(server, bots, counts) {
  const startMs = Date.now();
  const lifeMs = (options.seconds * 1000 * KILLING_SHARE) / options.kills;
  const lives = [];
  for (let kill = 1; kill <= options.kills; kill++) {
    // On a slow machine a restart can use up a life, and killing a process that has served nobody proves nothing.
    const served = counts.acknowledged + bots.length;
    await until(() => counts.acknowledged >= served);
    lives.push(await watch(server, startMs + (kill - Math.random() / 4) * lifeMs));
    const unanswered = await until(() => bots.reduce((sum, bot) => sum + bot.unanswered.length, 0));
    await server.kill();
    await server.restart();
    counts.interrupted += unanswered;
    console.error(`kill ${kill}/${options.kills}: ${counts.acknowledged} acknowledged, ${unanswered} in flight`);
  }
  lives.push(await watch(server, Date.now() + options.seconds * 1000 * (1 - KILLING_SHARE)));
  return lives;
}

/** It reads from a new process, so that it sees only what was stored. */
async function audit(server, bots, faults) {
  await server.kill();
  await server.restart();
  for (const [number, expected] of expectedAudits(bots).entries()) {
    const { result } = await server.admin(ROOM, "/actions/audit", { number });
    if (!isDeepStrictEqual(result, expected)) {
      faults.push(`bot ${number}: expected ${JSON.stringify(expected)}, but the room has ${JSON.stringify(result)}`);
    }
  }
  for (const line of server.logs) if (line.event && line.level === "error") faults.push(JSON.stringify(line));
}

function report({ seconds, counts, faults }, { peaks, eighths, verdict }) {
  console.log(`${seconds} s, ${options.bots} bots, ${options.kills} kills, on local workerd
joins: ${counts.joins}; reconnects: ${counts.reconnects}
commands acknowledged: ${counts.acknowledged}; in flight at a kill: ${counts.interrupted}
resident MiB, peak of each killed process: ${peaks.join(" ")}
resident MiB, median of each eighth of the last process: ${eighths.join(" ")}
memory: ${verdict}
faults: ${faults.length || "none, so no acknowledged command was lost or doubled"}`);
  for (const fault of faults.slice(0, 20)) console.log(`  ${fault}`);
}

const server = await startWorker({ entry: new URL("./soak/worker.js", import.meta.url) });
try {
  const counts = { joins: 0, reconnects: 0, acknowledged: 0, interrupted: 0 };
  const run = { url: server.roomUrl(ROOM), bots: options.bots, over: false, counts, faults: [] };
  const bots = Array.from({ length: options.bots }, (_, number) => new Bot(number, run));
  let playing = bots.length;
  for (const bot of bots) void bot.play().then(() => playing--);
  const startMs = Date.now();
  const lives = await killRepeatedly(server, bots, counts);
  run.over = true;
  run.seconds = Math.round((Date.now() - startMs) / 1000);
  await until(() => playing === 0);
  await audit(server, bots, run.faults);
  const memory = judgeMemory(lives);
  report(run, memory);
  process.exitCode = run.faults.length > 0 || counts.acknowledged === 0 || memory.verdict === "growing" ? 1 : 0;
} catch (error) {
  console.error("The soak could not go on. The Worker's last lines:", server.logs.slice(-5), error);
  process.exitCode = 1;
} finally {
  await server.stop();
}
// After a failure, bots would try to reconnect forever.
process.exit();
