import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { RoomError } from "../base/errors.ts";
import { isFile, readText } from "./disk.ts";
import { addManifest, keptScripts, projectName, VENDOR } from "./project-manifest.ts";
import { withMissingSecrets } from "./secrets.ts";
import { readTemplate, type Template } from "./templates.ts";
import type { Report } from "./terminal.ts";

/** A project may have its own of these already. Any other file in the way stops `init`. */
const OPTIONAL = ["README.md"];
/** By a file of the starter, others that its tool would read in its place. */
const RIVALS: Record<string, string[] | undefined> = {
  "wrangler.toml": ["wrangler.json", "wrangler.jsonc"],
  "vite.config.ts": ["vite.config.js", "vite.config.mjs"],
};

type Files = Map<string, Buffer | string>;

/** Adds the lines that the project's .gitignore lacks, since the secrets must not be committed. */
function addIgnores(files: Files, folder: string, wanted: string): void {
  const path = join(folder, ".gitignore");
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const own = new TextDecoder().decode(bytes).split(/\r?\n/);
  const missing = wanted.split(/\r?\n/).filter((line) => line !== "" && !own.includes(line));
  const added = (own.at(-1) === "" ? "" : "\n") + missing.map((line) => `${line}\n`).join("");
  files.set(".gitignore", Buffer.concat([bytes, Buffer.from(added)]));
}

function pathsInTheWay(folder: string, files: Files): string[] {
  const paths = [...files.keys()];
  const exists = (path: string) => existsSync(join(folder, path));
  const different = paths.filter((path) => exists(path) && readText(join(folder, path)) !== String(files.get(path)));
  const rivals = paths.flatMap((path) => RIVALS[path] ?? []).filter(exists);
  const notFolders = [...new Set(paths.map(dirname)).add(VENDOR)].filter((path) => isFile(join(folder, path)));
  return [...different, ...rivals, ...notFolders];
}

function starterFiles(folder: string, template: Template): Files {
  const files: Files = new Map(template.texts);
  files.delete(".gitignore");
  files.set("wrangler.toml", String(files.get("wrangler.toml")).replace('"vault"', `"${projectName(folder)}"`));
  for (const path of OPTIONAL) if (existsSync(join(folder, path))) files.delete(path);
  const inTheWay = pathsInTheWay(folder, files);
  if (inTheWay.length > 0) {
    throw new RoomError(
      "file_exists",
      `${folder} already has ${inTheWay.join(", ")}: move them, or use an empty folder.`,
    );
  }
  addManifest(files, folder, template);
  addIgnores(files, folder, template.texts.get(".gitignore") ?? "");
  return files;
}

export function init(target: string, templateName = "plain"): Report {
  const folder = resolve(target);
  if (isFile(folder)) throw new RoomError("file_exists", `${folder} is a file: give init a folder.`);
  const template = readTemplate(templateName);
  const files = starterFiles(folder, template);
  const secrets = withMissingSecrets(folder);
  if (secrets) files.set(secrets.file, secrets.content);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: path === secrets?.file ? 0o600 : 0o666 });
  }
  return {
    data: { folder, files: [...files.keys()].sort() },
    lines: [
      `Wrote a game to ${folder}. In that folder, under Node 22.19 or later:`,
      "  npm install",
      "  npm start      serves it at http://localhost:8787",
      "  npm test",
      ...keptScripts(folder, template),
    ],
  };
}
