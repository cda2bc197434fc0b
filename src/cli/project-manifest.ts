// The package.json that `init` writes: the template's, merged with what the project already has.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { isValues, type Values } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";
import { readText } from "./disk.ts";
import { manifest, packSelf } from "./own-package.ts";
import type { Template } from "./templates.ts";

/** The folder for the copy of Edgeroom. */
export const VENDOR = "vendor";
/** What `npm init` leaves as a test script. */
const PLACEHOLDER = /no test specified/;
/** By a package, another that it has to match: React in its whole version, and its types in the major one. */
const PARTNERS: Record<string, string> = { "react-dom": "react", "@types/react-dom": "@types/react" };

/** A name that both npm and Cloudflare accept, and that does not shadow the package it depends on. */
export function projectName(folder: string): string {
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
export function addManifest(files: Map<string, Buffer | string>, folder: string, template: Template): void {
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

/** The README's commands mean something else where the project has its own script of that name. */
export function keptScripts(folder: string, template: Template): string[] {
  const scripts = section(readManifest(join(folder, "package.json")), "scripts");
  return Object.entries(offeredBy(template, "scripts"))
    .filter(([name, script]) => scripts[name] !== script)
    .map(([name, script]) => `Your own "${name}" script was kept. The game's would be: ${script}`);
}
