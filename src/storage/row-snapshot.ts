import { compareBytes } from "../base/bytes.ts";
import { StorageDamage } from "./blobs.ts";
import { keyAfter, ROW_BATCH, type RowTable, type SealedRow, unseal } from "./rows.ts";

/** What keeping a row takes beside its bytes. */
const KEPT_ROW_BYTES = 500;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** The tables' rows as they were at one moment, for a backup. The room goes on writing: a row is kept just before it is lost. */
export class RowSnapshot {
  readonly table: RowTable;
  keptBytes = 0;
  private unread: Uint8Array = Uint8Array.of(0);
  /** Rows that had not been read when they were first overwritten. One that did not exist then is undefined. */
  private readonly kept = new Map<string, SealedRow | undefined>();
  private finished = false;

  constructor(table: RowTable) {
    this.table = table;
  }

  keep(key: Uint8Array): void {
    const name = decoder.decode(key);
    if (this.finished || compareBytes(key, this.unread) < 0 || this.kept.has(name)) return;
    const data = this.table.read(key);
    this.kept.set(name, data && { key, data });
    this.keptBytes += KEPT_ROW_BYTES + 2 * key.length + (data?.length ?? 0);
  }

  forget(): void {
    this.finished = true;
    this.kept.clear();
    this.keptBytes = 0;
  }

  /** Those that were overwritten meanwhile come last. Throws `corrupt` rather than hand on a row that is damaged. */
  *rows(): Generator<SealedRow> {
    while (!this.finished) {
      const batch = this.table.batch({ from: this.unread, to: Uint8Array.of(255) }, ROW_BATCH);
      this.finished = batch.length < ROW_BATCH;
      if (!this.finished) this.unread = keyAfter(batch[ROW_BATCH - 1].key);
      yield* batch.filter(({ key }) => !this.kept.has(decoder.decode(key))).map(checkRow);
    }
    for (const row of this.kept.values()) if (row) yield checkRow(row);
    this.forget();
  }
}

export function checkRow(row: SealedRow): SealedRow {
  if (unseal(row)) return row;
  throw new StorageDamage(`The stored row ${JSON.stringify(decoder.decode(row.key).split("\0"))} fails its checksum.`);
}
