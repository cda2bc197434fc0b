import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { parseEnv } from "node:util";
import { RoomError } from "../base/errors.ts";
import { readText } from "./disk.ts";

export const SECRETS_FILE = ".dev.vars";
const SECRETS = ["EDGEROOM_SECRET", "EDGEROOM_ADMIN_KEY"] as const;

/** A secret from the environment, or else from the file that `wrangler dev` reads. Never an argument, which `ps` shows. */
export function readSecret(name: (typeof SECRETS)[number]): string {
  const secret = process.env[name] || (existsSync(SECRETS_FILE) && parseEnv(readText(SECRETS_FILE))[name]);
  if (secret) return secret;
  throw new RoomError(
    "missing_secret",
    `Set ${name} in the environment, or in ${SECRETS_FILE} in this folder, saved as UTF-8.`,
  );
}

export function freshSecrets(): string {
  return SECRETS.map((name) => `${name}=${randomBytes(32).toString("hex")}\n`).join("");
}
