import { trusted, type Values } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import { lend } from "../../schema/lend.ts";
import { byName, type Ref } from "../../schema/spec.ts";
import { checkValue, invalidValue, isRefOrGuess, sameValue } from "../../schema/values.ts";
import { checkSphere } from "../../voxel/boxes.ts";
import type { Point } from "../../voxel/types.ts";
import type { ReplicaEntities } from "../replica/entities.ts";
import type { EntityObject, WireField, WireType } from "../replica/entity.ts";
import { attachedPlace } from "./attachments.ts";

/** By the object that the game holds, the fields that have been given new values. `alive` is one of them. */
export type Effects = Map<EntityObject, Values>;

/**
 * The entities as a prediction has them. Each is a plain copy of the replica's object, made when it is first asked for,
 * so the game's own `move`, `motion` and commands can write to it and the replica stays untouched.
 */
export class Draft {
  /** By the replica's object, or by a guess's. */
  readonly copies = new Map<EntityObject, EntityObject>();
  /** The guesses' objects, by id. */
  private readonly spawned = new Map<number, EntityObject>();
  /** While a command runs, each copy that it has been given, as it was before. */
  private saved: Map<EntityObject, EntityObject> | undefined;
  /** While a step runs, each copy that it has been given, as it was before. Only in a game that has volatile maps. */
  private stepped: Map<EntityObject, Values> | undefined;
  private readonly entities: ReplicaEntities;

  constructor(entities: ReplicaEntities) {
    this.entities = entities;
  }

  typeNamed(name: string): WireType {
    const type = byName(this.entities.types, name);
    if (!type?.known) throw new RoomError("unknown_type", `The game has no entity type ${show(name)}.`);
    return type;
  }

  copyOf(object: EntityObject): EntityObject {
    const copy = this.copies.get(object) ?? { ...object };
    this.copies.set(object, copy);
    if (this.saved && !this.saved.has(object)) {
      this.saved.set(object, { ...copy });
      open(copy, this.typeNamed(object.type).fields);
    }
    if (this.stepped && !this.stepped.has(copy)) {
      this.stepped.set(copy, { ...copy });
      open(copy, this.typeNamed(object.type).fields.filter(isVolatileMap));
    }
    return copy;
  }

  /** Runs a step of `motion` and `move`, which may edit volatile maps in place. */
  step(run: () => void): void {
    const hasMaps = this.entities.types.some(({ fields }) => fields.some(isVolatileMap));
    this.stepped = hasMaps ? new Map() : undefined;
    run();
    const stepped = this.stepped ?? [];
    this.stepped = undefined;
    for (const [copy, before] of stepped) {
      for (const { name, spec } of this.typeNamed(copy.type).fields.filter(isVolatileMap)) {
        if (!(name in before)) continue;
        const value = checkValue(spec, copy[name], `${copy.type}.${name}`, isRefOrGuess);
        close(copy, name, sameValue(value, before[name]) ? before[name] : value);
      }
    }
  }

  get(ref: unknown): EntityObject | undefined {
    if (ref === null || ref === undefined) return undefined;
    if (!isRefOrGuess(ref)) throw invalidValue("The entity given to get", "an entity or a reference", ref);
    const object = this.objectOf(ref);
    return object && this.peek(object).alive ? this.copyOf(object) : undefined;
  }

  private objectOf(ref: Ref): EntityObject | undefined {
    const object = this.spawned.get(ref.id) ?? this.entities.shownAs(ref)?.object;
    return object?.type === ref.type ? object : undefined;
  }

  /** An entity's values, without making a copy. */
  private peek(object: EntityObject): EntityObject {
    return this.copies.get(object) ?? object;
  }

  /** The live entities of a type, or of all, that pass a test. */
  find(type: string | undefined, passes: (entity: EntityObject) => boolean = () => true): EntityObject[] {
    const types = type === undefined ? this.entities.types : [this.typeNamed(type)];
    const found: EntityObject[] = [];
    const consider = (object: EntityObject) => {
      const entity = this.peek(object);
      if (entity.alive && passes(entity)) found.push(this.copyOf(object));
    };
    for (const { objects } of types) objects.forEach(consider);
    for (const object of this.spawned.values()) if (object.type === (type ?? object.type)) consider(object);
    return found;
  }

  near(point: Point, radius: number, type?: string): EntityObject[] {
    checkSphere(point, radius);
    const distanceTo = ({ x, y, z }: EntityObject) =>
      Math.hypot(Number(x) - point[0], Number(y) - point[1], Number(z) - point[2]);
    const isPlaced = (entity: EntityObject) => this.typeNamed(entity.type).fields.some(({ spec }) => spec.position);
    const found = this.find(type, (entity) => distanceTo(entity) <= radius && isPlaced(entity));
    return found.sort((a, b) => distanceTo(a) - distanceTo(b) || a.id - b.id);
  }

  /** Only inside `atomically`. */
  spawn(object: EntityObject, values: Values): EntityObject {
    const { type, id, generation } = object;
    this.spawned.set(id, object);
    this.copies.set(object, trusted({ type, id, generation, alive: false, ...values }));
    return Object.assign(this.copyOf(object), { alive: true });
  }

  /** Runs a command whole or not at all, and gives what it has changed. As in the room, a bad value fails it. */
  atomically(command: () => void): Effects {
    const saved = new Map<EntityObject, EntityObject>();
    this.saved = saved;
    try {
      command();
      const effects: Effects = new Map();
      for (const [object, before] of saved) {
        const changes = this.settle(this.peek(object), before);
        if (Object.keys(changes).length > 0) effects.set(object, changes);
      }
      return effects;
    } catch (error) {
      for (const [object, before] of saved) this.copies.set(object, before);
      throw error;
    } finally {
      this.saved = undefined;
    }
  }

  /** Checks what has been written to a copy, and gives the changes. A field that this client is not sent has none. */
  private settle(copy: EntityObject, before: EntityObject): Values {
    const { type, alive, ownerId, team } = copy;
    if (!alive) return before.alive ? { alive } : {};
    const isAttached = this.entities.shownAs(copy)?.tags?.attachment !== undefined;
    const changes: Values = before.alive ? {} : { alive, ownerId, team };
    for (const { name, spec, known } of this.typeNamed(type).fields) {
      if (!known) continue;
      const isSent = name in before;
      const written = copy[name] !== before[name] && !(spec.position && isAttached);
      const value = isSent && written ? checkValue(spec, copy[name], `${type}.${name}`, isRefOrGuess) : before[name];
      const same = sameValue(value, before[name]);
      if (isSent) close(copy, name, same ? before[name] : value);
      else delete copy[name];
      if (isSent && !(same && before.alive)) changes[name] = copy[name];
    }
    return changes;
  }

  /** Puts each attached copy where its parent is, whatever has been written to it (PR3). */
  placeAttached(): void {
    for (const [object, copy] of this.copies) {
      const entity = this.entities.shownAs(object);
      if (!entity?.tags?.attachment) continue;
      const { x, y, z } = object;
      Object.assign(copy, attachedPlace(this.entities, entity, (parent) => this.peek(parent.object)) ?? { x, y, z });
    }
  }
}

const isVolatileMap = ({ spec }: WireField) => spec.kind === "map" && spec.volatile === true;

/** As in the room, bytes are a copy, and a map can be edited in place and is copied when it is assigned. */
function open(copy: EntityObject, fields: readonly WireField[]): void {
  for (const { name, spec } of fields.filter(({ name }) => name in copy)) {
    let map: Map<string, unknown>;
    const set = (given: unknown) => {
      map = new Map(trusted<typeof map>(lend(checkValue(spec, given, `${copy.type}.${name}`, isRefOrGuess))));
    };
    const value = lend(copy[name]);
    if (spec.kind === "map") Object.defineProperty(copy, name, { get: () => map, set });
    copy[name] = value;
  }
}

function close(copy: EntityObject, name: string, value: unknown): void {
  Object.defineProperty(copy, name, { value, writable: true });
}
