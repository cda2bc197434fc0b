// What the Worker's top level has declared. A Durable Object runs that same top level before it is constructed, and
// has no other way to learn what `createApp` was told. This is the only state that outlives a room in its isolate,
// apart from buffers and caches that hold nothing of any room between calls.
import { RoomError } from "../base/errors.ts";
import type { Rules } from "../room/api/define-room.ts";
import type { RulesFor } from "../room/api/rules-for.ts";
import { type Env, type KnownGames, type Namespace, namespace, type RoomStub } from "./bindings.ts";
import { Shards } from "./shards.ts";

/** The bindings that an app was given. */
interface AppAddress {
  rooms: string;
  directory: string | undefined;
  jurisdiction: string | undefined;
}

/** All that one room's object needs to know of the Worker that it is part of. */
export interface RoomSetup {
  /** Undefined for a name that has none. */
  rules: Rules | undefined;
  rulesFor: RulesFor;
  /** Undefined without a directory. */
  shards: Shards | undefined;
  /** The rooms of its own class. Throws if no app has them. */
  peers(): Namespace<RoomStub>;
}

class WorkerRegistry {
  private readonly apps = new Map<string, AppAddress>();
  private readonly rulesByClass = new Map<object, RulesFor>();

  gamesFor(room: string): KnownGames {
    const known = Array.from(this.rulesByClass.values(), (rulesFor) => rulesFor(room) ?? []).flat();
    return known.map(({ game, $ }) => [game.name, $.fingerprint]);
  }

  /** Of several apps for the same rooms, the last that has a directory counts. */
  addApp(address: AppAddress): void {
    const key = JSON.stringify([address.rooms, address.jurisdiction]);
    this.apps.set(key, { ...address, directory: address.directory ?? this.apps.get(key)?.directory });
  }

  addRoomClass(roomClass: object, rulesFor: RulesFor): void {
    this.rulesByClass.set(roomClass, rulesFor);
  }

  setupOf(roomClass: object, env: Env, id: { name?: string; toString(): string }): RoomSetup {
    const rulesFor = this.rulesByClass.get(roomClass);
    if (!rulesFor) throw new RoomError("misconfigured", "A room's class has to come from roomObject.");
    const { name = "" } = id;
    // An object is not told its binding, so it looks for the namespace in which its name gives its id.
    const isOwn = ({ rooms, jurisdiction }: AppAddress) =>
      name !== "" &&
      env[rooms] !== undefined &&
      namespace(env, rooms, jurisdiction).idFromName(name).toString() === id.toString();
    const listed = this.apps.values().find((app) => app.directory !== undefined && isOwn(app));
    const { directory } = listed ?? {};
    let app = listed;
    return {
      rules: rulesFor(name),
      rulesFor,
      shards: listed && directory !== undefined ? new Shards(env, { ...listed, directory }) : undefined,
      peers: () => {
        app ??= this.apps.values().find(isOwn);
        if (!app)
          throw new RoomError("misconfigured", "Rooms reach each other by the binding that createApp is given.");
        return namespace(env, app.rooms, app.jurisdiction);
      },
    };
  }
}

export const registry = new WorkerRegistry();
