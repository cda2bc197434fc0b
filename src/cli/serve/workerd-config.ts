import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import type { ProjectSettings, WorkerBuild } from "./project.ts";

/** workerd derives the objects' ids and folders from this. It never changes, so renaming a project loses no room. */
export const WORKER_NAME = "game";

/** workerd reads these as wrangler does, and refuses a config that has any key that it does not know. */
const SHARED_KEYS = [
  "compatibility_date",
  "compatibility_flags",
  "exports",
  "migrations",
  "ratelimits",
  "kv_namespaces",
  "d1_databases",
  "r2_buckets",
  "queues",
  "triggers",
];

/** `inherit` is a namespace, database or bucket that has no id yet. */
const SERVED_BINDINGS = [
  "plain_text",
  "json",
  "inherit",
  "durable_object_namespace",
  "assets",
  "ratelimit",
  "kv_namespace",
  "d1",
  "r2_bucket",
  "queue",
];

/** The part of a project's config that plain workerd can run, pointed at the build. */
export function workerdConfig(settings: ProjectSettings, build: WorkerBuild, secrets: Values): Values {
  const foreign = build.bindings.filter(({ type }) => !SERVED_BINDINGS.includes(type));
  if (foreign.length > 0) {
    const names = foreign.map(({ name, type }) => `${name} (${type})`).join(", ");
    const advice = "Choose a wrangler environment without it, with --env.";
    throw new RoomError("unsupported_binding", `serve cannot provide ${names}. ${advice}`);
  }
  return {
    ...Object.fromEntries(SHARED_KEYS.map((key) => [key, settings[key]])),
    name: WORKER_NAME,
    main: build.main,
    no_bundle: true,
    vars: { ...settings.vars, ...secrets },
    durable_objects: { bindings: settings.durable_objects.bindings },
    assets: settings.assets && { ...settings.assets, directory: build.assets },
  };
}
