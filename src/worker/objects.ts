// The Durable Object classes as an app sees them. Their types name nothing of Cloudflare's, so they check in a project
// whether it takes those from `wrangler types`, from @cloudflare/workers-types or from nowhere.
import type { DurableObjectState } from "@cloudflare/workers-types/index.ts";
import { trusted } from "../base/data.ts";
import type { Rules } from "../room/api/define-room.ts";
import { checkRulesFor } from "../room/api/rules-for.ts";
import type { ArgsFor } from "../room/api/types.ts";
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
type ActionCall<A> = A extends unknown
  ? { [K in keyof A & string]: [name: K, ...args: ArgsFor<A, K>] }[keyof A & string]
  : never;

/** A room, as its stub offers it. */
export interface RoomObject<G extends Game, A> extends Branded {
  /** Makes the room, and gives false if it existed. */
  create(settings?: Given<PartOf<G, "settings">>, tags?: Record<string, string>): Promise<boolean>;
  /** Runs an action in the next tick, and gives its result after the commit. */
  act(...call: ActionCall<A>): Promise<object | string | number | boolean | null | undefined>;
}

type RoomClass<G extends Game, A> = new (ctx: unknown, env: unknown) => RoomObject<G, A>;
type ActionsOf<R> = R extends Rules<Game, unknown, infer A> ? A : never;

/**
 * Makes the Durable Object class for a game's rooms. Export it under the name that wrangler.toml gives.
 *
 * @example export const Room = roomObject(rules);
 */
export function roomObject<G extends Game, A>(rules: Rules<G, unknown, A>): RoomClass<G, A>;
/**
 * Makes the Durable Object class for rooms whose rules depend on their names. Undefined means `not_found`.
 *
 * @example export const Room = roomObject((name) => (name.startsWith("dungeon-") ? dungeon : town));
 */
export function roomObject<R extends Rules>(
  rulesFor: (roomName: string) => R | undefined,
): RoomClass<R["game"], ActionsOf<R>>;
export function roomObject(rules: unknown): unknown {
  const rulesFor = checkRulesFor(rules, "roomObject");
  class Room extends RoomHost {
    constructor(ctx: DurableObjectState, env: Env) {
      super(ctx, env, registry.setupOf(Room, env, ctx.id));
    }
  }
  registry.addRoomClass(Room, rulesFor);
  return Room;
}

/** The Durable Object class for matchmaking. Export it, and pass its binding to `createApp` as `directory`. */
export const Directory: new (ctx: unknown, env: unknown) => Branded = trusted(DirectoryShard);
