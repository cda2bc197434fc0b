// The streams are read directly: over a socket, its buffers would decide how much of a backup is still unsent.
import { expect, test } from "vitest";
import { BlobTable } from "../../src/storage/blobs.ts";
import { Store } from "../../src/storage/store.ts";
import { MemorySql } from "../../src/testing/sqlite.ts";
import { Downloads } from "../../src/worker/downloads.ts";

const MiB = 1024 * 1024;
const NO_JOURNAL = new Set();

/** A stored room of `count` pages, each filled with ones. */
function storedRoom(count, pageBytes) {
  const sql = new MemorySql();
  const pages = new BlobTable(sql, "room", "pages");
  const write = (value, upTo = count) => {
    for (let page = 0; page < upTo; page++) pages.write(page, new Uint8Array(pageBytes).fill(value));
  };
  new Store(sql).commit(() => write(1));
  const timers = new Set();
  const setTimer = (run) => {
    timers.add(run);
    return () => timers.delete(run);
  };
  return { sql, write, timers, downloads: new Downloads({ sql, setTimer, log() {} }) };
}

const read = async (response) => Buffer.from(await response.arrayBuffer());

test("a download gives the rows as they were when it started, and leaves nothing running", async () => {
  const { sql, write, timers, downloads } = storedRoom(3, 2 * MiB);
  const before = await read(downloads.start(NO_JOURNAL));
  const waiting = downloads.start(NO_JOURNAL);
  write(2, 4);
  write(3);
  expect((await read(waiting)).equals(before)).toBe(true);
  expect(Number(waiting.headers.get("Edgeroom-Bytes"))).toBe(before.length);
  expect((await read(downloads.start(NO_JOURNAL))).equals(before)).toBe(false);
  await downloads.start(NO_JOURNAL).body.cancel();
  expect([timers.size, sql.beforeOverwrite]).toEqual([0, undefined]);
});

test("a download is cut off by four newer ones, by a stall and by a restore", async () => {
  const { timers, downloads } = storedRoom(4, MiB);
  const [oldest, second, ...rest] = Array.from({ length: 5 }, () => downloads.start(NO_JOURNAL));
  await expect(read(oldest)).rejects.toThrow(/Too many backups/);
  expect((await read(second)).length).toBeGreaterThan(4 * MiB);
  for (const stall of [...timers]) stall();
  for (const response of rest) await expect(read(response)).rejects.toThrow(/stalled/);
  const last = downloads.start(NO_JOURNAL);
  downloads.cutAll("The room was restored.");
  await expect(read(last)).rejects.toThrow(/restored/);
});

test("a download survives just under 32 MiB of overwritten rows, and is cut off past that", async () => {
  const { write, downloads } = storedRoom(34, MiB);
  // The first page is read at the start, so it is never kept.
  const under = downloads.start(NO_JOURNAL);
  write(2, 32);
  expect((await read(under)).length).toBeGreaterThan(34 * MiB);
  const over = downloads.start(NO_JOURNAL);
  write(3, 33);
  await expect(read(over)).rejects.toThrow(/faster than it was read/);
});
