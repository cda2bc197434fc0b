// What the Worker's top level has declared. A Durable Object runs that same top level before it is constructed, and
// has no other way to learn what `createApp` was told. This is the only state that outlives a room in its isolate,
// apart from buffers and caches that hold nothing of any room between calls.
import { RoomError } from "../base/errors.ts";
import type { Rules } from "../room/api/define-room.ts";
import { type Env, type KnownGames, namespace } from "./bindings.ts";
import { type DirectoryAddress, Shards } from "./shards.ts";

/** All that one room's object needs to know of the Worker that it is part of. */
export interface RoomSetup {
  rules: Rules;
  /** Undefined without a directory. */
  shards: Shards | undefined;
}

class WorkerRegistry {
  private readonly directories: DirectoryAddress[] = [];
  private readonly rulesByClass = new Map<object, Rules>();

  get games(): KnownGames {
    return Array.from(this.rulesByClass.values(), ({ game, $ }) => [game.name, $.fingerprint]);
  }

  /** It replaces an earlier one for the same rooms. */
  addDirectory(address: DirectoryAddress): void {
    const { directories } = this;
    const same = directories.findIndex(
      (each) => each.rooms === address.rooms && each.jurisdiction === address.jurisdiction,
    );
    directories[same < 0 ? directories.length : same] = address;
  }

  addRoomClass(roomClass: object, rules: Rules): void {
    this.rulesByClass.set(roomClass, rules);
  }

  setupOf(roomClass: object, env: Env, id: { name?: string; toString(): string }): RoomSetup {
    const rules = this.rulesByClass.get(roomClass);
    if (!rules) throw new RoomError("misconfigured", "A room's class has to come from roomObject.");
    return { rules, shards: id.name ? this.shardsOf(env, id.name, id.toString()) : undefined };
  }

  /** An object is not told its binding, so it looks for the namespace in which its name gives its id. */
  private shardsOf(env: Env, name: string, id: string): Shards | undefined {
    const address = this.directories.find(
      ({ rooms, jurisdiction }) =>
        env[rooms] !== undefined && namespace(env, rooms, jurisdiction).idFromName(name).toString() === id,
    );
    return address && new Shards(env, address);
  }
}

export const registry = new WorkerRegistry();
