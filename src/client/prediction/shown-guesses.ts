// Guesses are laid over the objects that the game holds, and lifted off again before the replica applies a frame. What the
// replica then announces of those objects is beside the point, since the game never saw them bare. So it is withdrawn, and
// the game is told only how what it sees now differs from what it saw before (PR1).
import { sameBytes } from "../../base/bytes.ts";
import { trusted, type Values } from "../../base/data.ts";
import { itemsOf } from "../../schema/maps.ts";
import { scaleOf } from "../../schema/scale.ts";
import { byName, type Ref, type Spec } from "../../schema/spec.ts";
import { replaceRefs, sameValue } from "../../schema/values.ts";
import type { Block } from "../../voxel/block.ts";
import type { Missing } from "../../voxel/chunk.ts";
import { CELLS, chunkAt, chunkKey } from "../../voxel/keys.ts";
import type { Point } from "../../voxel/types.ts";
import type { EntityObject } from "../replica/entity.ts";
import type { Replica } from "../replica/replica.ts";
import type { DespawnReason } from "../replica/signals.ts";
import type { Effects } from "./draft.ts";

/** What the game saw of the objects and chunks that had guesses, and where the announcements since then begin. */
export interface LastShown {
  objects: Map<EntityObject, Values>;
  blocks: Map<number, Block | Missing>;
  effects: Effects;
  announcements: number;
}

export class ShownGuesses {
  private laid: Effects = new Map();
  /** The values that lie beneath those. */
  private readonly covered: Effects = new Map();
  /** By object, the fields that have been guessed, and the tick up to which they were. */
  private readonly guessedFields = new WeakMap<EntityObject, { names: Set<string>; untilTick: number }>();
  private readonly replica: Replica;

  constructor(replica: Replica) {
    this.replica = replica;
  }

  get isEmpty(): boolean {
    return this.laid.size === 0;
  }

  /** The objects that are alive only by a guess. */
  get spawned(): EntityObject[] {
    return [...this.laid.keys()].filter((object) => object.alive && this.covered.get(object)?.alive === false);
  }

  /** The fields that interpolation would take back to before a guess, though the room has confirmed it. */
  fieldsAhead(object: EntityObject, drawnTick: number): Iterable<string> {
    const guessed = this.guessedFields.get(object);
    if (guessed && drawnTick < guessed.untilTick) return guessed.names;
    this.guessedFields.delete(object);
    return [];
  }

  /** Gives the objects back the room's values. `tick` is that of the frame which is coming. */
  lift(tick: number): LastShown {
    const { terrain, announcer } = this.replica;
    const { world } = terrain;
    const seen: LastShown = { objects: new Map(), blocks: new Map(), effects: this.laid, announcements: announcer.end };
    for (const key of world.beneathGuesses.keys()) seen.blocks.set(key, world.block(...chunkAt(key)));
    for (const [object, values] of this.covered) {
      seen.objects.set(object, { ...object });
      Object.assign(object, values);
      const guessed = this.guessedFields.get(object);
      if (guessed) guessed.untilTick = tick;
    }
    this.covered.clear();
    this.laid = new Map();
    return seen;
  }

  /** A field that refers to a guess has not changed when the guess gets its key. */
  rename({ objects }: LastShown, keys: ReadonlyMap<number, Ref | undefined>): void {
    for (const [{ type }, values] of objects) {
      const fields = byName(this.replica.entities.types, type)?.fields.filter(({ name }) => name in values) ?? [];
      const specs = fields.map(({ spec }) => spec);
      Object.assign(
        values,
        replaceRefs(specs, values, type, (ref) => (ref && keys.get(ref.id)) ?? ref),
      );
    }
  }

  /** Follows a `lift`. What a snapshot that is still coming has yet to reach stays as the game saw it (FL4). */
  lay(effects: Effects, seen: LastShown, vanished: DespawnReason = "mispredicted"): void {
    const { announcer, entities } = this.replica;
    if (effects.size + seen.objects.size > 0) {
      const withdrawn = announcer.withdraw(seen.announcements, ([, [subject]]) => seen.objects.has(trusted(subject)));
      const despawns = withdrawn.filter(([name]) => name === "despawn").map(([, args]) => args);
      const reasons = new Map(trusted<[EntityObject, DespawnReason][]>(despawns));
      for (const object of new Set([...seen.objects.keys(), ...effects.keys()])) {
        const before = seen.objects.get(object) ?? { ...object };
        const changes = effects.get(object) ?? (entities.awaits(object) ? seen.effects.get(object) : undefined);
        if (changes) this.cover(object, changes, before);
        // A guess that was given a key was right, though the entity has not lived to be sent.
        const wasReal = changes?.alive === false || (vanished === "mispredicted" && object.id >= 0);
        this.announce(object, before, reasons.get(object) ?? (wasReal ? "destroyed" : vanished));
      }
    }
    this.announceChunks(seen);
  }

  private cover(object: EntityObject, changes: Values, before: Values): void {
    // A guess's object keeps its fields when it vanishes, as any other does.
    const names = object.alive ? Object.keys(changes) : [];
    this.covered.set(object, Object.fromEntries(["alive", ...names].map((name) => [name, object[name]])));
    this.laid.set(object, changes);
    this.guessedFields.set(object, {
      names: new Set([...(this.guessedFields.get(object)?.names ?? []), ...names]),
      untilTick: Infinity,
    });
    for (const [name, value] of Object.entries(changes))
      object[name] = sameValue(value, before[name]) ? before[name] : value;
  }

  private announce(object: EntityObject, before: Values, reason: DespawnReason): void {
    const { announcer, entities } = this.replica;
    if (!before.alive && object.alive) announcer.queue("spawn", object);
    if (before.alive && !object.alive) announcer.queue("despawn", object, reason);
    if (!before.alive || !object.alive) return;
    const fields = byName(entities.types, object.type)?.fields ?? [];
    const changed = fields
      .filter(({ name, spec }) => !looksSame(spec, before[name], object[name]))
      .map(({ name }) => name);
    for (const name of ["ownerId", "team"]) if (before[name] !== object[name]) changed.push(name);
    if (changed.length > 0) announcer.queue("change", object, changed);
  }

  private announceChunks({ blocks, announcements }: LastShown): void {
    const { announcer, terrain } = this.replica;
    const { world } = terrain;
    if (blocks.size + world.beneathGuesses.size === 0) return;
    announcer.withdraw(
      announcements,
      ([name, [at]]) => name === "chunk" && blocks.has(chunkKey(...trusted<Point>(at))),
    );
    for (const [key, before] of new Map([...world.beneathGuesses, ...blocks])) {
      if (!sameCells(before, world.block(...chunkAt(key)))) announcer.queue("chunk", chunkAt(key));
    }
  }
}

/** Whether two values are the same once the wire has rounded them. */
function looksSame(spec: Spec, a: unknown, b: unknown): boolean {
  if (sameValue(a, b)) return true;
  if (a === undefined || b === undefined) return false;
  const scale = scaleOf(spec);
  if (scale) return scale.lossy && scale.round(Number(a)) === scale.round(Number(b));
  if (spec.kind === "optional") return looksSame(spec.of, a, b);
  if (spec.kind === "struct") {
    return spec.fields.every((field) =>
      looksSame(field, trusted<Values>(a)[field.name], trusted<Values>(b)[field.name]),
    );
  }
  if (spec.kind !== "list" && spec.kind !== "map") return false;
  const [left, right] = [itemsOf(a), itemsOf(b)];
  const sameEntry = ([key, item]: unknown[], [otherKey, other]: unknown[]) =>
    key === otherKey && looksSame(spec.of, item, other);
  return (
    left.length === right.length &&
    left.every((item, i) =>
      spec.kind === "map" ? sameEntry(trusted(item), trusted(right[i])) : looksSame(spec.of, item, right[i]),
    )
  );
}

function sameCells(a: Block | Missing, b: Block | Missing): boolean {
  if (a === b || typeof a === "string" || typeof b === "string") return a === b;
  const [left, right] = [a, b].map((block) => {
    const cells = new Uint16Array(CELLS);
    block.readInto(cells);
    return new Uint8Array(cells.buffer);
  });
  return sameBytes(left, right);
}
