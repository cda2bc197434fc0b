// A row is never rewritten for a deploy. It starts with the number of its layout: the fields, and the version of the
// rules, that it was stored under. The catalog has each layout that any row still uses, and counts those rows.
import * as v from "valibot";
import { sameBytes } from "../../../base/bytes.ts";
import { pack } from "../../../base/msgpack.ts";
import type { NamedSpec } from "../../../schema/spec.ts";
import { bytesShape, countShape, fieldsShape, readPacked } from "../../../storage/shapes.ts";
import { type DurablePart, drain } from "../../core/durable.ts";

export interface RowLayout {
  readonly table: string;
  readonly version: number;
  readonly fields: readonly NamedSpec[];
}

export interface TableSize {
  rows: number;
  /** Of the keys and the data. */
  bytes: number;
}

interface Listed extends TableSize {
  readonly id: number;
  readonly layout: RowLayout;
  readonly packed: Uint8Array;
  /** Whether storage has the layout, which is so from its first row to its last. */
  stored: boolean;
}

const layoutShape = v.object({ table: v.string(), version: countShape, fields: fieldsShape });
/** For each layout its number, rows and bytes, and the layout itself if storage lacks it. */
const patchShape = v.array(v.tuple([countShape, countShape, countShape, v.nullable(bytesShape)]));
type Patch = v.InferOutput<typeof patchShape>;

/**
 * The layouts and sizes of the rows that are in SQLite. It changes only as they are written, so it needs no rollback.
 */
export class TableCatalog implements DurablePart<Patch> {
  readonly shape = patchShape;
  private readonly listed = new Map<number, Listed>();
  private readonly changed = new Set<Listed>();

  /** The size of one table, or of all. */
  sizeOf(table?: string): TableSize {
    const size = { rows: 0, bytes: 0 };
    for (const { layout, rows, bytes } of this.listed.values()) {
      if (table !== undefined && layout.table !== table) continue;
      size.rows += rows;
      size.bytes += bytes;
    }
    return size;
  }

  layout(id: number): RowLayout | undefined {
    return this.listed.get(id)?.layout;
  }

  /** The number that rows of this layout have, or will have. It holds for the rest of the boot. */
  idOf(layout: RowLayout): number {
    const packed = pack(layout);
    const known = this.listed.values().find((listed) => sameBytes(listed.packed, packed));
    if (known) return known.id;
    const id = Math.max(-1, ...this.listed.keys()) + 1;
    this.listed.set(id, { id, layout, packed, rows: 0, bytes: 0, stored: false });
    return id;
  }

  /** A row has been written, or with a sign of -1 replaced or deleted. */
  count(id: number, sign: 1 | -1, bytes: number): void {
    const listed = this.listed.get(id);
    if (!listed) return;
    listed.rows = Math.max(0, listed.rows + sign);
    listed.bytes = Math.max(0, listed.bytes + sign * bytes);
    this.changed.add(listed);
  }

  takeChanges(): Patch | undefined {
    return this.changed.size > 0 ? drain(this.changed).map((listed) => store(listed, !listed.stored)) : undefined;
  }

  snapshot(): Patch | undefined {
    this.changed.clear();
    const patch = Array.from(this.listed.values(), (listed) => store(listed, true)).filter(([, rows]) => rows > 0);
    return patch.length > 0 ? patch : undefined;
  }

  apply(patch: Patch): void {
    for (const [id, rows, bytes, given] of patch) {
      const packed = given?.slice() ?? this.listed.get(id)?.packed ?? new Uint8Array();
      if (rows === 0) this.listed.delete(id);
      else this.listed.set(id, { id, layout: this.layoutIn(packed, id), packed, rows, bytes, stored: true });
    }
  }

  private layoutIn(packed: Uint8Array, id: number): RowLayout {
    const known = this.listed.get(id);
    return known?.packed === packed ? known.layout : readPacked(layoutShape, packed, "layout of a table");
  }
}

function store(listed: Listed, withLayout: boolean): Patch[number] {
  listed.stored = listed.rows > 0;
  return [listed.id, listed.rows, listed.bytes, withLayout ? listed.packed : null];
}
