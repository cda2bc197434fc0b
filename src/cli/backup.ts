import { createReadStream } from "node:fs";
import { ByteReader } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import { isVox, mayBeSchem } from "../formats/file.ts";
import { BACKUP_MAGIC } from "../storage/backup.ts";
import { badBackup } from "../storage/backup-upload.ts";
import type { AdminRoom } from "./admin.ts";
import { advised } from "./advice.ts";
import { fileSize, readRange, replaceFile } from "./disk.ts";
import { counted, type Progress, type Report, withProgress } from "./terminal.ts";

/** A larger backup is uploaded in parts of this size. */
const PART_BYTES = 4 * 1024 * 1024;

export async function backup(room: AdminRoom, path: string, { history }: { history?: boolean }): Promise<Report> {
  const bytes = await replaceFile(path, (file) =>
    withProgress("bytes", async (bar) => {
      const response = await room.download(history ? "/backup?history=true" : "/backup");
      const total = Number(response.headers.get("Edgeroom-Bytes"));
      const reader = response.body?.getReader();
      if (!(total > 0) || !reader) throw new RoomError("bad_answer", "The answer is not an Edgeroom backup.");
      bar.start(total);
      let done = 0;
      // A broken connection and an early end are one failure, which the count finds.
      const next = async () => (await reader.read().catch(() => undefined))?.value;
      for (let part = await next(); part; part = await next()) {
        await file.writeFile(part);
        done += part.length;
        bar.update(done);
      }
      if (done === total) return total;
      throw new RoomError(
        "unreachable",
        `The backup was cut off at ${done} of ${total} bytes, and not saved. Run it again.`,
      );
    }),
  );
  return {
    data: { room: room.name, file: path, bytes },
    lines: [`Backed up ${room.name} to ${path}: ${counted(bytes, "byte")}.`],
  };
}

/**
 * Returns its checksum. The room checks too, but it answers in mid-upload, and a proxy such as `wrangler dev` then loses
 * the answer.
 */
async function checkBackup(path: string, size: number): Promise<number> {
  const wordAt = async (start: number) => new ByteReader(await readRange(path, start, 4)).u32();
  if (size < 8 || (await wordAt(0)) !== BACKUP_MAGIC) {
    const start = await readRange(path, 0, 4);
    const advice = isVox(start) || mayBeSchem(start) ? " If it is a model, load it with `edgeroom import`." : "";
    throw badBackup(`${path} is not an Edgeroom backup.${advice}`);
  }
  let checksum = 0;
  for await (const part of createReadStream(path, { end: size - 5 })) checksum = crc32(part, checksum);
  if (checksum !== (await wordAt(size - 4))) throw badBackup(`${path} is truncated or damaged: it fails its checksum.`);
  return checksum;
}

/** It is never repeated: a second restore would undo what players have done since the first, and run its tasks again. */
function replaceRoom(
  room: AdminRoom,
  query: string,
  body?: { body: ReadableStream; duplex: "half" },
): Promise<Response> {
  return room.sendOnce(`/restore${query}`, { method: "POST", ...body }).catch((error) => {
    if (!(error instanceof RoomError && error.code === "restarted")) throw error;
    throw advised(error, "It holds either all of the backup or none of it: see `edgeroom status`, or run this again.");
  });
}

function sendWhole(room: AdminRoom, path: string, bar: Progress): Promise<Response> {
  const file = createReadStream(path);
  const parts = file[Symbol.asyncIterator]();
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await parts.next();
      if (done) controller.close();
      else controller.enqueue(value);
      bar.update(file.bytesRead);
    },
  });
  return replaceRoom(room, "", { body, duplex: "half" });
}

/** The id is the same for the same file, so a second run goes on where the first one stopped. */
async function sendInParts(room: AdminRoom, path: string, total: number, id: string, bar: Progress): Promise<Response> {
  const arrived = async (query = "", init?: RequestInit) =>
    (await room.requestJson<{ bytes: number }>(`/uploads/${id}${query}`, "bytes", init)).bytes;
  let done = 0;
  try {
    done = await arrived();
    while (done < total) {
      bar.update(done);
      done = await arrived(`?offset=${done}`, { method: "PUT", body: await readRange(path, done, PART_BYTES) });
    }
  } catch (error) {
    if (!(error instanceof RoomError)) throw error;
    // A Worker of the first release has no such route.
    if (error.code === "not_found") return sendWhole(room, path, bar);
    if (done === 0) throw error;
    throw advised(error, `${done} of ${total} bytes are in: run it again to go on.`);
  }
  bar.update(total);
  return replaceRoom(room, `?upload=${id}`);
}

export async function restore(path: string, room: AdminRoom): Promise<Report> {
  const total = await fileSize(path);
  const checksum = await checkBackup(path, total);
  const response = await withProgress("bytes", (bar) => {
    bar.start(total);
    return total > PART_BYTES
      ? sendInParts(room, path, total, `${total}-${checksum}`, bar)
      : sendWhole(room, path, bar);
  });
  const restored = await room.json<{ instance: string }>(response, "instance");
  return {
    data: { room: room.name, file: path, ...restored },
    lines: [`Restored ${room.name} from ${path}: ${counted(total, "byte")}.`],
  };
}
