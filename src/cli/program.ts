import { Command, Option } from "commander";
import { signToken } from "../auth/index.ts";
import { LIMITS } from "../base/limits.ts";
import { AdminRoom } from "./admin.ts";
import { cell, entityKey, hostName, jsonObject, time, wholeNumber } from "./arguments.ts";
import { backup, restore } from "./backup.ts";
import { exportWorld } from "./export.ts";
import { generate } from "./generate.ts";
import { history, saveReplay } from "./history.ts";
import { importModel } from "./import.ts";
import { init } from "./init.ts";
import { manifest } from "./own-package.ts";
import { reset } from "./reset.ts";
import { roomNameIn } from "./room-url.ts";
import { readSecret } from "./secrets.ts";
import { status } from "./status.ts";
import { oneLine, print, type Report } from "./terminal.ts";

const URL_HELP = "the room, such as http://localhost:8787/rooms/lobby";
const AUDIENCE_HELP = "the audience that the Worker's createApp was given";
const SOURCES = "from the environment, or else from .dev.vars or .env as wrangler reads them";

export const program = new Command("edgeroom")
  .description("Start a game on Edgeroom, and operate its rooms.")
  .version(manifest.version)
  .configureOutput({ outputError: (text, write) => write(`${oneLine(text.trim())}\n`) });

function command(name: string, description: string, run: (command: Command) => Report | Promise<Report>): Command {
  const added = program.command(name).description(description).option("--json", "print the result as JSON");
  return added.action(async () => print(await run(added), added.opts().json));
}

function withSpan(added: Command): Command {
  return added
    .option("--since <time>", "from this time: how long ago, such as 2h, or a date", time)
    .option("--until <time>", "up to this time", time);
}

function envOption(): Option {
  return new Option("--env <name>", "take secrets from the files of this wrangler environment");
}

/** A command that calls the admin API. It has to declare an argument named `url`. */
function adminCommand(
  name: string,
  description: string,
  run: (room: AdminRoom, command: Command) => Promise<Report>,
): Command {
  const urlOf = (given: Command) => given.args[given.registeredArguments.findIndex((one) => one.name() === "url")];
  return command(name, description, (given) => run(new AdminRoom(urlOf(given), given.opts().env), given))
    .addOption(envOption())
    .addHelpText("after", `\nThe admin key is EDGEROOM_ADMIN_KEY, ${SOURCES}.`);
}

command("init", "write a starter game into a folder", (given) => init(given.processedArgs[0], given.opts().template))
  .argument("[folder]", "made if it does not exist", ".")
  .option("--template <name>", "plain for a page without a framework, or react for Vite and React", "plain");

command("serve", "run a project's Worker and its assets on this machine, on plain workerd", async (given) => {
  const { serve } = await import("./serve/serve.ts");
  return serve(given.processedArgs[0], given.opts());
})
  .argument("[folder]", "the project, with its wrangler.toml", ".")
  .option("--host <address>", "the address to listen on; 0.0.0.0 admits other machines", hostName, "127.0.0.1")
  .option("--port <port>", "the port to listen on; 0 takes a free one", wholeNumber(0, 65_535), 8787)
  .option("--state <folder>", "where the rooms are stored (default: .edgeroom in the project)")
  .option("--env <name>", "the wrangler environment to build")
  .addHelpText(
    "after",
    "\nSecrets come from the environment: EDGEROOM_SECRET, EDGEROOM_ADMIN_KEY and secrets.required.",
  );

command("generate", "write a game's typed classes for another language", (given) =>
  generate(given.args[0], given.opts()),
)
  .argument("[module]", "the module that exports the game (default: src/game.ts, or else game.ts)")
  .option("--csharp", "for the C# client, as Unity and Godot use it")
  .option("--out <file>", "the file to write (default: NameGame.cs, after the game's name)")
  .option("--namespace <name>", "the namespace of the classes (default: NameGame)");

command("token", "sign a token that admits a player", async (given) => {
  const { room, audience, name, claims, expiresIn, env } = given.opts();
  const options = {
    playerId: given.args[0],
    room: room && roomNameIn(room),
    audience,
    name,
    claims,
    expiresInS: expiresIn,
  };
  const token = await signToken(readSecret("EDGEROOM_SECRET", env).value, options);
  return { data: { token, ...options }, lines: [token] };
})
  .argument("<player-id>")
  .option("--room <name-or-url>", "the one room that it admits to")
  .option("--audience <name>", AUDIENCE_HELP)
  .option("--name <name>", "the player's name")
  .option("--claims <json>", "what the room reads as player.claims", jsonObject)
  .option("--expires-in <seconds>", "how long it can be used", wholeNumber(1, 2 ** 31), 3600)
  .addOption(envOption())
  .addHelpText("after", `\nThe secret is EDGEROOM_SECRET, ${SOURCES}.`);

adminCommand("status", "show a room's state and counters", status).argument("<url>", URL_HELP);

adminCommand("import", "paste a model into a room's world", (room, given) =>
  importModel(given.args[0], room, given.opts()),
)
  .argument("<file>", "a MagicaVoxel .vox or a Sponge .schem, whatever its name")
  .argument("<url>", URL_HELP)
  .addOption(new Option("--at <x,y,z>", "where its lowest corner goes").argParser(cell).default([0, 0, 0], "0,0,0"))
  .option("--replace", "also clear the cells of its box that the model leaves empty")
  .addHelpText("after", "After an interruption, run the same command again.");

adminCommand("export", "save a room's world as a .vox file", (room, given) =>
  exportWorld(room, given.args[1], given.opts()),
)
  .argument("<url>", URL_HELP)
  .argument("<file>", "the .vox file to write")
  .option("--min <x,y,z>", "the lowest cell of a box to export", cell)
  .option("--max <x,y,z>", "its highest cell", cell)
  .addOption(new Option("--all", "the whole world").conflicts(["min", "max"]))
  .addHelpText("after", "With no box and no --all, it exports the chunks that the room has stored.");

adminCommand("backup", "save a whole room to a file, while it is played", (room, given) =>
  backup(room, given.args[1], given.opts()),
)
  .argument("<url>", URL_HELP)
  .argument("<file>", "the backup to write")
  .option("--history", "also save the room's history");

withSpan(
  adminCommand("history", "show what has changed in a room, and why, oldest first", (room, given) => {
    const { player, type, id: key, generation, since, until, limit } = given.opts();
    return history(room, { playerId: player, type, generation, ...key, sinceMs: since, untilMs: until }, limit);
  }),
)
  .argument("<url>", URL_HELP)
  .option("--player <id>", "what this player did, and what happened to what the player owns")
  .option("--type <type>", "only entities of this type")
  .option("--id <id>", "only the entities with this id, or the one with a key such as 7:g1", entityKey)
  .option("--generation <generation>", "only this life of that id", wholeNumber(0, 2 ** 32))
  .option("--limit <entries>", "the most entries to show", wholeNumber(1, 100_000), 1000);

withSpan(
  adminCommand("replay", "save a span of a room's history as a replay", (room, given) => {
    const { since, until, allFields } = given.opts();
    return saveReplay(room, given.args[1], { sinceMs: since, untilMs: until, allFields });
  }),
)
  .argument("<url>", URL_HELP)
  .argument("<file>", "the replay to write")
  .option("--all-fields", "also save what players may not see");

adminCommand("restore", "replace a room with a backup, or make one from it", (room, { args }) => restore(args[0], room))
  .argument("<file>", "a file from `edgeroom backup`")
  .argument("<url>", URL_HELP);

adminCommand("reset", "delete a room for good, even one that does not open", (room, given) => reset(room, given.opts()))
  .argument("<url>", URL_HELP)
  .option("-y, --yes", "do not ask for the room's name first")
  .addHelpText("after", "To keep a copy, run `edgeroom backup` first.");

command("bots", "load-test a room of any game with random players", async (given) => {
  // Only this command needs the client, which the others would pay to load.
  const { bots } = await import("./bots.ts");
  return bots(given.args[0], given.opts());
})
  .argument("<url>", URL_HELP)
  .option("-n, --count <bots>", "how many join", wholeNumber(1, LIMITS.players), 10)
  .option("-s, --seconds <seconds>", "how long they play", wholeNumber(1, LIMITS.botSeconds), 10)
  .option("--rate <changes>", "changes of input per second, for each bot", wholeNumber(1, LIMITS.tickRate), 4)
  .option("--call <command...>", "also call these commands, one per second for each bot, with random arguments")
  .option("--args <json>", "the game's join arguments", jsonObject)
  .option("--tokens", "join with tokens signed by EDGEROOM_SECRET, not as guests")
  .addOption(new Option("--audience <name>", AUDIENCE_HELP).implies({ tokens: true }))
  .addOption(envOption())
  .option("--seed <seed>", "for the random input", wholeNumber(0, 2 ** 32 - 1), 1);
