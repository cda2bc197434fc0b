// The command finds its secrets where `wrangler dev` finds the Worker's, so that the two agree with no setting up.
import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { parseEnv } from "node:util";
import { RoomError, show } from "../base/errors.ts";
import { isFile, readBytes, readText } from "./disk.ts";

const DEV_VARS = ".dev.vars";
/** Of the `.env` files, this is the one that projects do not commit. */
const LOCAL_ENV = ".env.local";
export const WRANGLER_CONFIGS = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];
export const SECRETS = ["EDGEROOM_SECRET", "EDGEROOM_ADMIN_KEY"] as const;
/** `\$`, `$NAME`, `${NAME}`, `${NAME:-default}`, and the start of any other `${`. */
const REFERENCE = /\\\$|\$([A-Za-z_]\w*)|\$\{(\w+)(?::?-([^{}$]*))?\}|\$\{(?=.*\})/g;

type Variables = Record<string, string | undefined>;

export interface Secret {
  value: string;
  /** Where it was found, for an error to say. */
  source: string;
}

/** The files that wrangler reads in a folder. A later one wins, and a `.dev.vars` shuts out every other. */
function secretFiles(folder: string, environment?: string): string[] {
  const present = (names: string[]) => names.filter((name) => isFile(join(folder, name)));
  const suffixes = environment === undefined ? [""] : ["", `.${environment}`];
  const devVars = present(suffixes.map((suffix) => DEV_VARS + suffix)).slice(-1);
  if (devVars.length > 0 || process.env.CLOUDFLARE_LOAD_DEV_VARS_FROM_DOT_ENV === "false") return devVars;
  return present(suffixes.flatMap((suffix) => [`.env${suffix}`, `.env${suffix}.local`]));
}

/** The current folder if it has a `.dev.vars`, or else the nearest one from there upwards with a wrangler config. */
function projectFolder(): string {
  const current = process.cwd();
  if (isFile(DEV_VARS)) return current;
  for (let folder = current; ; folder = dirname(folder)) {
    if (WRANGLER_CONFIGS.some((name) => existsSync(join(folder, name)))) return folder;
    if (folder === dirname(folder)) return current;
  }
}

/** In a `.env` file, and not in `.dev.vars`, wrangler replaces the names of other variables with their values. */
function expand(name: string, variables: Variables, within: string[] = []): string {
  if (within.includes(name) || !Object.hasOwn(variables, name)) return "";
  return (variables[name] ?? "").replace(REFERENCE, (found, bare?: string, braced?: string, fallback?: string) => {
    if (found === "\\$") return "$";
    const other = bare ?? braced;
    if (other) return expand(other, variables, [...within, name]) || (fallback ?? "");
    throw new RoomError(
      "invalid_value",
      `${show(name)} has a \${…} that the command cannot work out: write its value.`,
    );
  });
}

function readFrom(folder: string, files: string[], name: string): Secret | undefined {
  // For wrangler a lone carriage return ends a line, and Node would join the two lines into one value.
  const parsed = files.map((file) => parseEnv(readText(join(folder, file)).replace(/\r\n?/g, "\n")));
  const file = files.findLast((_, index) => name in parsed[index]);
  if (file === undefined) return undefined;
  const variables: Variables = Object.assign({}, ...parsed);
  const value = file.startsWith(DEV_VARS) ? variables[name] : expand(name, variables);
  return value ? { value, source: relative(".", join(folder, file)) } : undefined;
}

/** From the environment, or else from wrangler's files for its `environment`. Never an argument, which `ps` shows. */
export function readSecret(name: (typeof SECRETS)[number], environment?: string): Secret {
  const given = process.env[name];
  if (given) return { value: given, source: "the environment" };
  const folder = projectFolder();
  const files = secretFiles(folder, environment);
  const secret = readFrom(folder, files, name);
  if (secret) return secret;
  const last = files.at(-1);
  const place = last ? relative(".", join(folder, last)) : `${DEV_VARS} or .env in the project's folder`;
  const hidden = last?.startsWith(DEV_VARS) && [".env", LOCAL_ENV].some((file) => isFile(join(folder, file)));
  const note = hidden ? ` Beside that file, neither wrangler nor this command reads a .env.` : "";
  throw new RoomError("missing_secret", `Set ${name} in the environment, or in ${place}, saved as UTF-8.${note}`);
}

/**
 * A file of the folder with fresh values added for the secrets that wrangler would not find, or undefined if it finds
 * them all. A project that uses `.env` gets no `.dev.vars`, which would hide all its other variables.
 */
export function withMissingSecrets(folder: string): { file: string; content: Buffer } | undefined {
  const files = secretFiles(folder);
  const missing = SECRETS.filter((name) => !readFrom(folder, files, name));
  if (missing.length === 0) return undefined;
  const file = files.length === 0 || files[0] === DEV_VARS ? DEV_VARS : LOCAL_ENV;
  const path = join(folder, file);
  const own = existsSync(path) ? readBytes(path) : Buffer.alloc(0);
  // Lines of UTF-8 after any other encoding would leave a file that nothing can read.
  if (!isUtf8(own) || own.includes(0)) {
    throw new RoomError("file_error", `Save ${path} as UTF-8, which wrangler needs too, and run init again.`);
  }
  const lineBreak = own.length === 0 || own.at(-1) === 0x0a ? "" : "\n";
  const lines = missing.map((name) => `${name}=${randomBytes(32).toString("hex")}\n`);
  return { file, content: Buffer.concat([own, Buffer.from(lineBreak + lines.join(""))]) };
}
