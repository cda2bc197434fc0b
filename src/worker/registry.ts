// What the Worker's top level has declared. A Durable Object runs that same top level before it is constructed, and
// has no other way to learn what `createApp` was told. This is the only state that outlives a room in its isolate,
// apart from buffers and caches that hold nothing of any room between calls.
import { RoomError } from "../base/errors.ts";
import type { Rules } from "../room/api/define-room.ts";
import { binding, type Env, type Namespace } from "./bindings.ts";
import { Shards } from "./shards.ts";

/** All that one room's object needs to know of the Worker that it is part of. */
export interface RoomSetup {
  rules: Rules;
  /** Undefined without a directory. */
  shards: Shards | undefined;
}

class WorkerRegistry {
  /** The name of the directory's binding, by the name of the rooms' binding. */
  private readonly directories = new Map<string, string>();
  private readonly rulesByClass = new WeakMap<object, Rules>();

  addDirectory(roomsBinding: string, directoryBinding: string): void {
    this.directories.set(roomsBinding, directoryBinding);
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
    for (const [rooms, directory] of this.directories) {
      const namespace = env[rooms] === undefined ? undefined : binding<Namespace<unknown>>(env, rooms, "idFromName");
      if (namespace?.idFromName(name).toString() === id) return new Shards(env, directory, rooms);
    }
    return undefined;
  }
}

export const registry = new WorkerRegistry();
