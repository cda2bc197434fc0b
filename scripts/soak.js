// Plays bots against real workerd on loopback while killing it, and then audits every acknowledged command.
// The kills fill the first 60% of the run. The rest is one process, which lives long enough for a leak to show.

import { setTimeout as sleep } from "node:timers/promises";
import { program } from "commander";
import { wholeNumber } from "../src/cli/arguments.ts";
import { startWorker, until } from "../test/workerd/harness.js";
import { MOST_BOTS } from "./soak/market/game.js";
import { market } from "./soak/market/scenario.js";
import { judge, measureCollected, residentMiB } from "./soak/memory.js";
import { towns } from "./soak/towns/scenario.js";

const KILLING_SHARE = 0.6;
const COLLECTIONS = 8;

const options = program
  .name("npm run soak --")
  .description("Kills a local workerd amid bots, and checks that no acknowledged command is lost or doubled.")
  .option("--seconds <count>", "how long the bots play (default: 600, or 1200 between rooms)", wholeNumber(20, 86_400))
  .option("--bots <count>", "how many there are", wholeNumber(1, MOST_BOTS), 100)
  .option("--kills <count>", "how often workerd gets SIGKILL", wholeNumber(0, 10_000), 24)
  .option("--rooms <count>", "with more than one, the bots travel and trade between them", wholeNumber(1, 64), 1)
  .parse()
  .opts();
// The towns' tombstones stand for a graceMs of ten minutes. Until the first ones lapse, their growth would read as a leak.
options.seconds ??= options.rooms > 1 ? 1200 : 600;
const scenario = options.rooms > 1 ? towns(options.rooms) : market;
const lastLifeSeconds = Math.round(options.seconds * (options.kills > 0 ? 1 - KILLING_SHARE : 1));

/** The present process's highest resident memory, sampled each second until a time. */
async function peakUntil(server, untilMs) {
  const samples = [];
  do {
    await sleep(Math.max(0, Math.min(1000, untilMs - Date.now())));
    samples.push(await residentMiB(server.pid));
  } while (Date.now() < untilMs);
  return Math.max(...samples);
}

async function killRepeatedly(server, bots, counts) {
  const startMs = Date.now();
  const lifeMs = (options.seconds * 1000 * KILLING_SHARE) / options.kills;
  const peaks = [];
  for (let kill = 1; kill <= options.kills; kill++) {
    // On a slow machine a restart can use up a life, and killing a process that has served nobody proves nothing.
    const served = counts.acknowledged + bots.length;
    await until(() => counts.acknowledged >= served);
    peaks.push(await peakUntil(server, startMs + (kill - Math.random() / 4) * lifeMs));
    const unanswered = await until(() => bots.reduce((sum, bot) => sum + bot.unanswered.length, 0));
    await server.kill();
    await server.restart();
    counts.interrupted += unanswered;
    console.error(`kill ${kill}/${options.kills}: ${counts.acknowledged} acknowledged, ${unanswered} in flight`);
  }
  return peaks;
}

async function watchLastLife(server) {
  const collected = [];
  while (collected.length < COLLECTIONS) {
    await sleep((lastLifeSeconds * 1000) / COLLECTIONS);
    collected.push(await measureCollected(server));
    console.error(`memory ${collected.length}/${COLLECTIONS}: ${JSON.stringify(collected.at(-1))}`);
  }
  return collected;
}

/** It reads from a new process, so that it sees only what was stored. Returns lines for the report. */
async function audit(server, bots, run) {
  await server.kill();
  await server.restart();
  const findings = await scenario.audit(server, bots, run);
  for (const line of server.logs) if (line.event && line.level === "error") run.faults.push(JSON.stringify(line));
  return findings;
}

/** Prints the outcome, and returns whether the soak passed. */
function report({ seconds, counts, faults }, findings, peaks, collected) {
  const [heap, resident] = ["heap", "resident"].map((what) => collected.map((sample) => sample[what]));
  const verdicts = [heap, resident].map((values) => judge(values, lastLifeSeconds));
  console.log(`${seconds} s, ${options.bots} bots, ${options.kills} kills, on local workerd
joins: ${counts.joins}; reconnects: ${counts.reconnects}
commands acknowledged: ${counts.acknowledged}; in flight at a kill: ${counts.interrupted}`);
  for (const finding of findings) console.log(finding);
  console.log(`peak resident MiB of each killed process: ${peaks.join(" ")}
the last process, through ${lastLifeSeconds} s, after each full collection
  heap MiB: ${heap.join(" ")} (${verdicts[0]})
  resident MiB: ${resident.join(" ")} (${verdicts[1]})
faults: ${faults.length || "none, so no acknowledged command was lost or doubled"}`);
  for (const fault of faults.slice(0, 20)) console.log(`  ${fault}`);
  return faults.length === 0 && counts.acknowledged > 0 && !verdicts.includes("growing");
}

// Left alone, V8 enlarges its young generation by some 45 MiB after a few minutes, which would read as a leak.
process.env.MINIFLARE_WORKERD_V8_FLAGS = "--expose-gc --min-semi-space-size=16 --max-semi-space-size=16";
const server = await startWorker({ entry: scenario.entry, inspect: true });
try {
  const counts = { joins: 0, reconnects: 0, acknowledged: 0, interrupted: 0 };
  const run = { bots: options.bots, over: false, counts, faults: [] };
  const bots = Array.from({ length: options.bots }, (_, number) => scenario.makeBot(number, run, server));
  let playing = bots.length;
  for (const bot of bots) void bot.play().then(() => playing--);
  const startMs = Date.now();
  const peaks = await killRepeatedly(server, bots, counts);
  const collected = await watchLastLife(server);
  run.over = true;
  run.seconds = Math.round((Date.now() - startMs) / 1000);
  await until(() => playing === 0);
  const findings = await audit(server, bots, run);
  process.exitCode = report(run, findings, peaks, collected) ? 0 : 1;
} catch (error) {
  console.error("The soak could not go on. The Worker's last lines:", server.logs.slice(-5), error);
  process.exitCode = 1;
} finally {
  await server.stop();
}
// After a failure, bots would try to reconnect forever.
process.exit();
