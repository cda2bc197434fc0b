// The Durable Object classes as an app sees them. Their types name nothing of Cloudflare's, so they check in a project
// whether it takes those from `wrangler types`, from @cloudflare/workers-types or from nowhere.
import type { DurableObjectState } from "@cloudflare/workers-types/index.ts";
import { isValues, trusted } from "../base/data.ts";
import { show } from "../base/errors.ts";
import type { Rules } from "../room/api/define-room.ts";
import type { ArgsFor } from "../room/api/types.ts";
import { demand } from "../schema/fields.ts";
import type { Game, Given, PartOf } from "../schema/infer.ts";
import type { Env } from "./bindings.ts";
import { DirectoryShard } from "./directory.ts";
import { registry } from "./registry.ts";
import { RoomHost } from "./room-host.ts";

/** What `DurableObjectNamespace<T>` asks of its `T`. */
interface Branded {
  __DURABLE_OBJECT_BRAND: never;
}

/** One list of arguments for each action. A generic method would lose its types on the way to a stub. */
type ActionCall<A> = { [K in keyof A & string]: [name: K, ...args: ArgsFor<A, K>] }[keyof A & string];

/** A room, as its stub offers it. */
export interface RoomObject<G extends Game, A> extends Branded {
  /** Makes the room, and gives false if it existed. */
  create(settings?: Given<PartOf<G, "settings">>, tags?: Record<string, string>): Promise<boolean>;
  /** Runs an action in the next tick, and gives its result after the commit. */
  act(...call: ActionCall<A>): Promise<object | string | number | boolean | null | undefined>;
}

/** Makes the Durable Object class for a game's rooms. Export it under the name that wrangler.toml gives. */
export function roomObject<G extends Game, A>(
  rules: Rules<G, unknown, A>,
): new (
  ctx: unknown,
  env: unknown,
) => RoomObject<G, A> {
  demand(isValues(rules) && isValues(rules.$), `roomObject needs rules from defineRoom, not ${show(rules)}.`);
  class Room extends RoomHost {
    constructor(ctx: DurableObjectState, env: Env) {
      super(ctx, env, registry.setupOf(Room, env, ctx.id));
    }
  }
  registry.addRoomClass(Room, rules);
  return trusted(Room);
}

/** The Durable Object class for matchmaking. Export it, and pass its binding to `createApp` as `directory`. */
export const Directory: new (ctx: unknown, env: unknown) => Branded = trusted(DirectoryShard);
