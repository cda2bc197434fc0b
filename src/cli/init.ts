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
const VENDOR = "vendor";
/** What `npm init` leaves as a test script. */
const PLACEHOLDER = /no test specified/;
/** By a file of the starter, others that its tool would read in its place. */
const RIVALS: Record<string, string[] | undefined> = {
  "wrangler.toml": ["wrangler.json", "wrangler.jsonc"],
  "vite.config.ts": ["vite.config.js", "vite.config.mjs"],
};
/** By a package, another that it has to match: React in its whole version, and its types in the major one. */
const PARTNERS: Record<string, string> = { "react-dom": "react", "@types/react-dom": "@types/react" };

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

/** One section of the template's package.json. */
function offeredBy(template: Template, name: string): Values {
  return Object.assign({}, ...template.manifests.map((path) => section(readManifest(path), name)));
}

/** The template's packages, at versions that go with those that the project has. */
function matchPartners(offered: Values, own: Values): Values {
  const versions = { ...section(own, "dependencies"), ...section(own, "devDependencies") };
  for (const [name, partner] of Object.entries(PARTNERS)) {
    const major = String(versions[partner]).match(/^[~^]?(\d+)/)?.[1];
    if (major && name in offered) offered[name] = name === "react-dom" ? versions[partner] : `^${major}`;
  }
  return offered;
}

/** The template's package.json under the project's own, with a dependency on this copy of Edgeroom. */
function addManifest(files: Files, folder: string, template: Template): void {
  const own = readManifest(join(folder, "package.json"));
  const offered = (name: string): Values => matchPartners(offeredBy(template, name), own);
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
    const tarball = `${VENDOR}/edgeroom-${manifest.version}.tgz`;
    files.set(tarball, packSelf());
    dependencies.edgeroom = `file:${tarball}`;
  }
  const ownScripts = Object.entries(section(own, "scripts")).filter(([, script]) => !PLACEHOLDER.test(String(script)));
  const scripts = { ...offered("scripts"), ...Object.fromEntries(ownScripts) };
  const merged = {
    name: projectName(folder),
    ...readManifest(template.manifests[0]),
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
    .concat([...files.keys()].flatMap((path) => RIVALS[path] ?? []).filter((path) => existsSync(join(folder, path))));
  // A file may also be where a folder has to go.
  const folders = new Set([...files.keys()].map(dirname)).add(VENDOR);
  inTheWay.push(...[...folders].filter((path) => isFile(join(folder, path))));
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

/** The README's commands mean something else where the project has its own script of that name. */
function keptScripts(folder: string, template: Template): string[] {
  const scripts = section(readManifest(join(folder, "package.json")), "scripts");
  return Object.entries(offeredBy(template, "scripts"))
    .filter(([name, script]) => scripts[name] !== script)
    .map(([name, script]) => `Your own "${name}" script was kept. The game's would be: ${script}`);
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
