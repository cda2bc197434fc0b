import { Command, InvalidArgumentError, Option } from "commander";
import { signToken } from "../auth/index.ts";
import { isValues, type Values } from "../base/data.ts";
import { LIMITS } from "../base/limits.ts";
import { type Cell, status } from "./admin.ts";
import { backup, restore } from "./backup.ts";
import { exportWorld } from "./export.ts";
import { importModel } from "./import.ts";
import { init } from "./init.ts";
import { manifest } from "./own-package.ts";
import { readSecret } from "./secrets.ts";
import { oneLine, print, type Report } from "./terminal.ts";

const URL_HELP = "the room, such as http://localhost:8787/rooms/lobby";
const KEY_HELP = "\nThe admin key is EDGEROOM_ADMIN_KEY, from the environment or .dev.vars.";

function cell(text: string): Cell {
  if (!/^\s*-?\d+(\s*,\s*-?\d+){2}\s*$/.test(text)) {
    throw new InvalidArgumentError("Give three whole numbers, such as 0,-4,16.");
  }
  const [x, y, z] = text.split(",").map(Number);
  return [x, y, z];
}

function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

function jsonObject(text: string): Values {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {}
  if (isValues(value)) return value;
  throw new InvalidArgumentError('Give a JSON object, such as {"team":"red"}.');
}

export const program = new Command("edgeroom")
  .description("Start a game on Edgeroom, and operate its rooms.")
  .version(manifest.version)
  .configureOutput({ outputError: (text, write) => write(`${oneLine(text.trim())}\n`) });

function command(name: string, description: string, run: (command: Command) => Report | Promise<Report>): Command {
  const added = program.command(name).description(description).option("--json", "print the result as JSON");
  return added.action(async () => print(await run(added), added.opts().json));
}

command("init", "write a starter game into a folder", ({ processedArgs: [folder] }) => init(folder)).argument(
  "[folder]",
  "made if it does not exist",
  ".",
);

command("token", "sign a token that admits a player", async (given) => {
  const { room, name, claims, expiresIn } = given.opts();
  const options = { playerId: given.args[0], room, name, claims, expiresInS: expiresIn };
  const token = await signToken(readSecret("EDGEROOM_SECRET"), options);
  return { data: { token, ...options }, lines: [token] };
})
  .argument("<player-id>")
  .option("--room <name>", "the one room that it admits to")
  .option("--name <name>", "the player's name")
  .option("--claims <json>", "what the room reads as player.claims", jsonObject)
  .option("--expires-in <seconds>", "how long it can be used", wholeNumber(1, 2 ** 31), 3600)
  .addHelpText("after", "\nThe secret is EDGEROOM_SECRET, from the environment or .dev.vars.");

command("status", "show a room's state and counters", ({ args: [url] }) => status(url))
  .argument("<url>", URL_HELP)
  .addHelpText("after", KEY_HELP);

command("import", "paste a model into a room's world", (given) =>
  importModel(given.args[0], given.args[1], given.opts()),
)
  .argument("<file>", "a MagicaVoxel .vox or a Sponge .schem, whatever its name")
  .argument("<url>", URL_HELP)
  .addOption(new Option("--at <x,y,z>", "where its lowest corner goes").argParser(cell).default([0, 0, 0], "0,0,0"))
  .option("--replace", "also clear the cells of its box that the model leaves empty")
  .addHelpText("after", `${KEY_HELP}\nAfter an interruption, run the same command again.`);

command("export", "save a room's world as a .vox file", (given) =>
  exportWorld(given.args[0], given.args[1], given.opts()),
)
  .argument("<url>", URL_HELP)
  .argument("<file>", "the .vox file to write")
  .option("--min <x,y,z>", "the lowest cell of a box to export", cell)
  .option("--max <x,y,z>", "its highest cell", cell)
  .addOption(new Option("--all", "the whole world").conflicts(["min", "max"]))
  .addHelpText("after", `\nWith no box and no --all, it exports the chunks that the room has stored.${KEY_HELP}`);

command("backup", "save a whole room to a file, while it is played", ({ args: [url, file] }) => backup(url, file))
  .argument("<url>", URL_HELP)
  .argument("<file>", "the backup to write")
  .addHelpText("after", KEY_HELP);

command("restore", "replace a room with a backup, or make one from it", ({ args: [file, url] }) => restore(file, url))
  .argument("<file>", "a file from `edgeroom backup`")
  .argument("<url>", URL_HELP)
  .addHelpText("after", KEY_HELP);

command("bots", "load-test a room of any game with random players", async (given) => {
  // Only this command needs the client, which the others would pay to load.
  const { bots } = await import("./bots.ts");
  return bots(given.args[0], given.opts());
})
  .argument("<url>", URL_HELP)
  .option("-n, --count <bots>", "how many join", wholeNumber(1, LIMITS.players), 10)
  .option("-s, --seconds <seconds>", "how long they play", wholeNumber(1, LIMITS.botSeconds), 10)
  .option("--rate <changes>", "changes of input a second, for each bot", wholeNumber(1, LIMITS.tickRate), 4)
  .option("--call <command...>", "also call these commands, one a second for each bot, with random arguments")
  .option("--args <json>", "the game's join arguments", jsonObject)
  .option("--tokens", "join with tokens signed by EDGEROOM_SECRET, not as guests")
  .option("--seed <seed>", "for the random input", wholeNumber(0, 2 ** 32 - 1), 1);
