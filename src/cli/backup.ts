import { createReadStream } from "node:fs";
import { ByteReader } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import { BACKUP_MAGIC } from "../storage/backup.ts";
import { badBackup } from "../storage/backup-upload.ts";
import { AdminRoom } from "./admin.ts";
import { fileSize, replaceFile } from "./disk.ts";
import { counted, type Report, withProgress } from "./terminal.ts";

export async function backup(url: string, path: string): Promise<Report> {
  const room = new AdminRoom(url);
  const bytes = await replaceFile(path, (file) =>
    withProgress("bytes", async (bar) => {
      const response = await room.stream("/backup");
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

/** The room checks too, but it answers in mid-upload, and a proxy such as `wrangler dev` then loses the answer. */
async function checkBackup(path: string, size: number): Promise<void> {
  const wordAt = async (start: number) =>
    new ByteReader(Buffer.concat(await createReadStream(path, { start, end: start + 3 }).toArray())).u32();
  if (size < 8 || (await wordAt(0)) !== BACKUP_MAGIC) throw badBackup(`${path} is not an Edgeroom backup.`);
  let checksum = 0;
  for await (const part of createReadStream(path, { end: size - 5 })) checksum = crc32(part, checksum);
  if (checksum !== (await wordAt(size - 4))) throw badBackup(`${path} is truncated or damaged: it fails its checksum.`);
}

export async function restore(path: string, url: string): Promise<Report> {
  const room = new AdminRoom(url);
  const total = await fileSize(path);
  await checkBackup(path, total);
  const response = await withProgress("bytes", (bar) => {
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
    bar.start(total);
    return room.stream("/restore", { method: "POST", body, duplex: "half" });
  });
  const restored = await room.json<{ instance: string }>(response, "instance");
  return {
    data: { room: room.name, file: path, ...restored },
    lines: [`Restored ${room.name} from ${path}: ${counted(total, "byte")}.`],
  };
}
