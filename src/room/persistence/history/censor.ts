import { trusted, type Values } from "../../../base/data.ts";
import { pack } from "../../../base/msgpack.ts";
import { unpack } from "../../../base/unpack.ts";
import { RECORDED_TAGS } from "../../../protocol/recorded-values.ts";
import type { Moment, RecordedEntity } from "../../../protocol/replay-file.ts";
import { isPublic, type NamedSpec } from "../../../schema/spec.ts";
import type { ParentLink } from "../../../schema/tags.ts";
import type { Config } from "../../core/config.ts";
import type { Secrets } from "../format-2/history-items.ts";

/** A moment, with the type of each entity that it names by id alone. */
type TypedMoment = [Moment, [id: number, type: string][]];

type TypeOf = (id: number) => string | undefined;

function parentIdsIn({ $attachment }: Values): number[] {
  return $attachment ? [trusted<ParentLink>($attachment).id] : [];
}

export function secretsOf({ game, visible }: Config): Secrets {
  return game.schema.entities.map(({ name, fields }) => [
    name,
    visible.has(name) ? null : fields.filter((field) => !isPublic(field)).map((field) => field.name),
  ]);
}

/**
 * Keeps out of a replay what was hidden then, or is not public now (HI2). Going back in time, a deploy can only narrow that.
 * A moment is therefore kept as far as is allowed so far, and is gone over again if a deploy turns up behind it.
 */
export class Censor {
  keptBytes = 0;
  /** By type. Undefined if everything may be shown. */
  private readonly allowed: Map<string, Set<string>> | undefined;
  /** Packed, and newest first. */
  private readonly kept: Uint8Array[] = [];

  /** Without the rules in force, it shows everything. */
  constructor(config: Config | undefined) {
    const namesOf = (fields: readonly NamedSpec[]) => new Set([...fields.map(({ name }) => name), ...RECORDED_TAGS]);
    this.allowed = config && new Map(config.game.schema.entities.map(({ name, fields }) => [name, namesOf(fields)]));
    if (config) this.narrow(secretsOf(config));
  }

  narrow(secrets: Secrets): void {
    for (const [type, fields] of secrets) {
      if (!fields) this.allowed?.delete(type);
      for (const name of fields ?? []) this.allowed?.get(type)?.delete(name);
    }
  }

  entities(entities: Iterable<RecordedEntity>, typeOf: TypeOf): RecordedEntity[] {
    const shown = [...entities].filter(([, , type]) => this.shows(type));
    return shown.map(([id, generation, type, fields]) => [id, generation, type, this.fields(type, fields, typeOf)]);
  }

  private shows(type: string | undefined, field?: string): boolean {
    const fields = this.allowed?.get(type ?? "");
    return !this.allowed || (fields !== undefined && (field === undefined || fields.has(field)));
  }

  /** An attachment to a hidden entity is shown as none. */
  private fields(type: string | undefined, fields: Values, typeOf: TypeOf): Values {
    const shown = Object.fromEntries(Object.entries(fields).filter(([name]) => this.shows(type, name)));
    return parentIdsIn(shown).every((id) => this.shows(typeOf(id))) ? shown : { ...shown, $attachment: null };
  }

  /** `before` has the entities as they were before the moment. */
  keep(moment: Moment, before: ReadonlyMap<number, RecordedEntity>): void {
    const { destroyed = [], spawned = [], changed = [] } = moment;
    const written = [...spawned.map(([, , , fields]) => fields), ...changed.map(([, fields]) => fields)];
    const ids = [...destroyed, ...changed.map(([id]) => id), ...written.flatMap(parentIdsIn)];
    const types = ids.map((id): [number, string] => [id, before.get(id)?.[2] ?? ""]);
    const shown = this.moment([moment, types]);
    if (!shown) return;
    this.kept.push(pack([shown, types] satisfies TypedMoment));
    this.keptBytes += this.kept[this.kept.length - 1].length;
  }

  /** Gives the kept moments, censored once more and packed, oldest first. */
  takeMoments(): Uint8Array[] {
    const moments: Uint8Array[] = [];
    for (let packed = this.kept.pop(); packed; packed = this.kept.pop()) {
      const shown = this.moment(trusted(unpack(packed, "corrupt")));
      if (shown) moments.push(pack(shown));
    }
    return moments;
  }

  /** Undefined if nothing of it is left, so that not even its time tells of a hidden change. */
  private moment([moment, types]: TypedMoment): Moment | undefined {
    const typeOf = new Map(types);
    const spawnedAs = new Map(moment.spawned?.map(([id, , type]) => [id, type]));
    const typeAfter = (id: number) => spawnedAs.get(id) ?? typeOf.get(id);
    const changed = (moment.changed ?? []).flatMap(([id, values, removed, jumped]): NonNullable<Moment["changed"]> => {
      const type = typeOf.get(id);
      const [fields, gone] = [this.fields(type, values, typeAfter), removed.filter((name) => this.shows(type, name))];
      if (Object.keys(fields).length + gone.length === 0) return [];
      return [[id, fields, gone, jumped]];
    });
    const parts = {
      destroyed: moment.destroyed?.filter((id) => this.shows(typeOf.get(id))),
      spawned: this.entities(moment.spawned ?? [], typeAfter),
      changed,
      chunks: moment.chunks,
      notes: this.allowed ? undefined : moment.notes,
    };
    const present = Object.entries(parts).filter(([, part]) => part?.length);
    const cause = this.allowed || !moment.cause ? undefined : { cause: moment.cause };
    return present.length > 0 ? { atMs: moment.atMs, ...Object.fromEntries(present), ...cause } : undefined;
  }
}
