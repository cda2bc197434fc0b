import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { isValues, trusted } from "../base/data.ts";
import { messageOf, RoomError, show } from "../base/errors.ts";
import type { Game } from "../schema/infer.ts";
import { CSHARP_MARK, csharpSource } from "./csharp/source.ts";
import { isNamespace, pascalCase } from "./csharp/syntax.ts";
import { isFile, readText, replaceFile } from "./disk.ts";
import { counted, type Report } from "./terminal.ts";

const USUAL_MODULES = ["src/game.ts", "game.ts"];

interface GenerateOptions {
  csharp?: boolean;
  out?: string;
  namespace?: string;
}

/** Writes the typed classes of the game that a module exports. */
export async function generate(module: string | undefined, options: GenerateOptions): Promise<Report> {
  if (!options.csharp) throw new RoomError("invalid_value", "Say which language to write: --csharp.");
  if (options.namespace !== undefined && !isNamespace(options.namespace)) {
    const advice = "Give a namespace of your own, such as Studio.Arena";
    throw new RoomError("invalid_value", `${advice}, not ${show(options.namespace)}.`);
  }
  const game = await loadGame(findModule(module));
  const { namespace = `${pascalCase(game.name)}Game`, out: file = `${pascalCase(game.name)}Game.cs` } = options;
  const source = csharpSource(game, namespace);
  const before = isFile(file) ? readText(file).replaceAll("\r\n", "\n") : undefined;
  if (before && !before.startsWith(CSHARP_MARK)) {
    throw new RoomError("file_error", `${file} was not written by this command. Remove it, or give another --out.`);
  }
  // An editor recompiles whenever a file is touched.
  const changed = source !== before;
  if (changed) await save(file, source);
  const { entities, commands, events } = game.$.schema;
  const parts = [
    counted(entities.length, "entity type"),
    counted(commands.length, "command"),
    counted(events.length, "event"),
  ];
  return {
    data: { file, namespace, changed },
    lines: [
      `${changed ? `Wrote ${file}` : `${file} is up to date`}: ${parts.join(", ")}, in the namespace ${namespace}.`,
    ],
  };
}

function findModule(given: string | undefined): string {
  const tried = given === undefined ? USUAL_MODULES : [given];
  const found = tried.find(isFile);
  if (found !== undefined) return found;
  throw new RoomError("file_error", `There is no file ${tried.join(" or ")}. Name the module that exports the game.`);
}

async function loadGame(path: string): Promise<Game> {
  const exported: Record<string, unknown> = await import(pathToFileURL(path).href).catch((error) => {
    throw new RoomError("file_error", `Node cannot load ${path}: ${messageOf(error)}`);
  });
  const games = new Set(isGame(exported.game) ? [exported.game] : Object.values(exported).filter(isGame));
  if (games.size === 1) return trusted([...games][0]);
  const problem = games.size === 0 ? "exports no game" : "exports several games";
  throw new RoomError("invalid_definition", `${path} ${problem}. Write: export const game = defineGame(...).`);
}

/** It goes by shape, since the module may use another copy of Edgeroom than this command does. */
function isGame(value: unknown): boolean {
  return isValues(value) && typeof value.name === "string" && isValues(value.$) && Array.isArray(value.$.joinArgs);
}

async function save(file: string, source: string): Promise<void> {
  // If the folder cannot be made, writing the file says why.
  await mkdir(dirname(file), { recursive: true }).catch(() => {});
  await replaceFile(file, (handle) => handle.writeFile(source));
}
