import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isValues, type Values } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";
import { isFile, readText } from "./disk.ts";
import { manifest, packSelf } from "./own-package.ts";
import { withMissingSecrets } from "./secrets.ts";
import { readTemplate, type Template } from "./templates.ts";
import type { Report } from "./terminal.ts";

/** A project may have its own of these already. Any other file in the way stops `init`. */
const OPTIONAL = ["README.md"];
/** What `npm init` leaves as a test script. */
const PLACEHOLDER = /no test specified/;

type Files = Map<string, Buffer | string>;

/** A name that both npm and Cloudflare accept, and that does not shadow the package it depends on. */
function projectName(folder: string): string {
  const name = basename(folder)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 54)
    .replace(/^-|-$/g, "");
  return name === "" || name === "edgeroom" ? "vault" : name;
}

function readManifest(path: string): Values {
  try {
    const parsed: unknown = existsSync(path) ? JSON.parse(readText(path)) : {};
    if (isValues(parsed)) return parsed;
    throw new Error("it is not an object");
  } catch (error) {
    throw new RoomError("invalid_value", `Mend ${path} first: ${messageOf(error)}.`);
  }
}

function section(from: Values, name: string): Values {
  return isValues(from[name]) ? from[name] : {};
}

/** The template's package.json under the project's own, with a dependency on this copy of Edgeroom. */
function addManifest(files: Files, folder: string, template: Template): void {
  const parts = template.manifests.map(readManifest);
  const own = readManifest(join(folder, "package.json"));
  const offered = (name: string): Values => Object.assign({}, ...parts.map((part) => section(part, name)));
  const dependencies = offered("dependencies");
  // The project's own version of a package wins, in whichever list it is.
  for (const name of Object.keys(section(own, "devDependencies"))) delete dependencies[name];
  Object.assign(dependencies, section(own, "dependencies"));
  const { edgeroom = dependencies.edgeroom, ...devDependencies } = {
    ...offered("devDependencies"),
    ...section(own, "devDependencies"),
  };
  for (const name of Object.keys(dependencies)) delete devDependencies[name];
  dependencies.edgeroom = edgeroom;
  // A path or a URL names a copy. A bare version would fetch whatever has taken the name on npm.
  if (!/[:/]/.test(String(edgeroom))) {
    const tarball = `vendor/edgeroom-${manifest.version}.tgz`;
    files.set(tarball, packSelf());
    dependencies.edgeroom = `file:${tarball}`;
  }
  const ownScripts = Object.entries(section(own, "scripts")).filter(([, script]) => !PLACEHOLDER.test(String(script)));
  const scripts = { ...offered("scripts"), ...Object.fromEntries(ownScripts) };
  const merged = {
    name: projectName(folder),
    ...parts[0],
    ...own,
    type: "module",
    scripts,
    dependencies,
    devDependencies,
  };
  files.set("package.json", `${JSON.stringify(merged, null, 2)}\n`);
}

/** Adds the lines that the project's .gitignore lacks, since the secrets must not be committed. */
function addIgnores(files: Files, folder: string, wanted: string): void {
  const path = join(folder, ".gitignore");
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const own = new TextDecoder().decode(bytes).split(/\r?\n/);
  const missing = wanted.split(/\r?\n/).filter((line) => line !== "" && !own.includes(line));
  const added = (own.at(-1) === "" ? "" : "\n") + missing.map((line) => `${line}\n`).join("");
  files.set(".gitignore", Buffer.concat([bytes, Buffer.from(added)]));
}

function starterFiles(folder: string, template: Template): Files {
  const files: Files = new Map(template.texts);
  files.delete(".gitignore");
  files.set("wrangler.toml", String(files.get("wrangler.toml")).replace('"vault"', `"${projectName(folder)}"`));
  for (const path of OPTIONAL) if (existsSync(join(folder, path))) files.delete(path);
  const inTheWay = [...files]
    .filter(([path, content]) => existsSync(join(folder, path)) && readText(join(folder, path)) !== String(content))
    .map(([path]) => path)
    // wrangler would read one of these and ignore the starter's.
    .concat(["wrangler.json", "wrangler.jsonc"].filter((path) => existsSync(join(folder, path))))
    // A file may also be where a folder has to go.
    .concat([...new Set([...files.keys()].map(dirname))].filter((path) => isFile(join(folder, path))));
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

export function init(target: string, template = "plain"): Report {
  const folder = resolve(target);
  if (isFile(folder)) throw new RoomError("file_exists", `${folder} is a file: give init a folder.`);
  const files = starterFiles(folder, readTemplate(template));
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
    ],
  };
}
