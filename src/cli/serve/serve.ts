// `edgeroom serve` has wrangler build what it would upload, and hands that to workerd with nothing in between. The state
// folder has workerd's databases in `data`, and in `build` the Worker and its pages, as they were when the server started.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { RoomError } from "../../base/errors.ts";
import { SECRETS } from "../secrets.ts";
import type { Report } from "../terminal.ts";
import { Project } from "./project.ts";
import { claimStateFolder } from "./state-folder.ts";
import { type Address, startWorkerd } from "./workerd.ts";
import { workerdConfig } from "./workerd-config.ts";

interface ServeOptions extends Address {
  state?: string;
  env?: string;
}

const WITHOUT: Record<(typeof SECRETS)[number], string> = {
  EDGEROOM_SECRET: "no token that it signed is admitted",
  EDGEROOM_ADMIN_KEY: "/admin is off",
};

/** Never from `.dev.vars`, so that a laptop's secrets do not become a server's by being copied along. */
function secretsFromEnvironment(required: string[]): Record<string, string> {
  const missing = required.filter((name) => !process.env[name]);
  if (missing.length > 0) {
    throw new RoomError("missing_secret", `Set ${missing.join(", ")} in the environment: secrets.required lists it.`);
  }
  return Object.fromEntries(
    [...SECRETS, ...required].flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
  );
}

/** Resolves once the server listens. It then runs until a signal stops it, or workerd dies. */
export async function serve(folder: string, options: ServeOptions): Promise<Report> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => stop.abort(new RoomError("interrupted", "Stopped before the server had started.")));
  }
  const project = new Project(resolve(folder), options.env, stop.signal);
  const settings = await project.settings();
  const secrets = secretsFromEnvironment(settings.secrets?.required ?? []);
  const state = resolve(options.state ?? join(folder, ".edgeroom"));
  claimStateFolder(state, settings.assets?.directory);

  const built = join(state, "build");
  rmSync(built, { recursive: true, force: true });
  mkdirSync(built, { mode: 0o700 });
  const build = await project.build(settings, built);
  // workerd takes variables only from this file, and has read it once it listens.
  const config = join(built, "wrangler.json");
  writeFileSync(config, JSON.stringify(workerdConfig(settings, build, secrets)), { mode: 0o600 });
  const launch = { binary: project.workerd, config, data: join(state, "data"), address: options };
  const url = await startWorkerd(launch, stop.signal).finally(() => rmSync(config));

  const unset = SECRETS.filter((name) => !(name in secrets));
  return {
    data: { url, state, unset },
    lines: [
      `Serving ${url}, with its rooms in ${state}`,
      ...unset.map((name) => `${name} is not in the environment, so ${WITHOUT[name]}.`),
    ],
  };
}
