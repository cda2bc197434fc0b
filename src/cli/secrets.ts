import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { RoomError } from "../base/errors.ts";

export const SECRETS_FILE = ".dev.vars";
const SECRETS = ["EDGEROOM_SECRET", "EDGEROOM_ADMIN_KEY"] as const;

/** A secret from the environment, or else from the file that `wrangler dev` reads. Never an argument, which `ps` shows. */
export function readSecret(name: (typeof SECRETS)[number]): string {
  const secret = process.env[name] || (existsSync(SECRETS_FILE) && parseEnv(readText(SECRETS_FILE))[name]);
  if (secret) return secret;
  throw new RoomError("missing_secret", `Set ${name} in the environment, or in ${SECRETS_FILE} in this folder.`);
}

export function freshSecrets(): string {
  return SECRETS.map((name) => `${name}=${randomBytes(32).toString("hex")}\n`).join("");
}

/** Windows editors add a byte-order mark, and PowerShell's `>` writes UTF-16. */
export function readText(path: string): string {
  const bytes = readFileSync(path);
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}
