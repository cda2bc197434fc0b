import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { IMPORT_SIZE, isVox, tooLarge } from "../formats/file.ts";
import { readSchem, readVox } from "../formats/index.ts";
import { foreign, formatBySignature, isSchem, SIGNATURE_BYTES } from "../formats/other-formats.ts";
import { encodeChunkBatch, TRANSFER_CELLS, type TransferChunk, transferIndex } from "../protocol/chunk-transfer.ts";
import { volume } from "../voxel/boxes.ts";
import type { Box, Model, Point } from "../voxel/types.ts";
import type { AdminRoom } from "./admin.ts";
import { advised } from "./advice.ts";
import { fileSize, readBytes, readRange } from "./disk.ts";
import { counted, type Report, showBox, withProgress } from "./terminal.ts";

/** A batch is applied within one tick of a room that may be in play, so it stays well under what the route allows. */
const BATCH_CHUNKS = 32;
const IMPORTED = "a MagicaVoxel .vox or a Sponge .schem";
const AIR = { name: "air", solid: false, fluid: false, hazard: false, opaque: false, color: "#000000" };

const perAxis = (value: (axis: number) => number): Point => [value(0), value(1), value(2)];

async function readModel(path: string): Promise<Model> {
  if ((await fileSize(path)) > LIMITS.importBytes) {
    // Advice to split the model would not help with a large backup or archive.
    const start = await readRange(path, 0, SIGNATURE_BYTES);
    throw formatBySignature(start) ? foreign(start, IMPORTED) : tooLarge(`it is over ${IMPORT_SIZE}`);
  }
  const bytes = readBytes(path);
  if (isSchem(bytes)) return readSchem(bytes);
  if (isVox(bytes) || bytes.length === 0) return readVox(bytes);
  throw foreign(bytes, IMPORTED);
}

function checkFit(size: Model["size"], box: Box, world: Box): void {
  const room = perAxis((axis) => world.max[axis] - world.min[axis] + 1);
  const nearest = perAxis((axis) =>
    Math.max(world.min[axis], Math.min(box.min[axis], world.max[axis] - size[axis] + 1)),
  );
  const fits = size.every((cells, axis) => cells <= room[axis]);
  if (fits && nearest.every((cell, axis) => cell === box.min[axis])) return;
  const problem = fits
    ? `it would span ${showBox(box)}, and the world is ${showBox(world)}. It fits with --at ${nearest}`
    : `the world is only ${room.join("×")}. Widen the world's bounds`;
  throw new RoomError("out_of_bounds", `The ${size.join("×")} model does not fit: ${problem}.`);
}

/** The chunks that the model has cells in, by their coordinates. */
function cutIntoChunks(model: Model, at: Point): Map<string, TransferChunk> {
  const values = new Map(model.materials.map((material, index) => [material, index + 1]));
  const chunks = new Map<string, TransferChunk>();
  let last: TransferChunk | undefined;
  model.forEach((dx, dy, dz, material) => {
    const x = at[0] + dx;
    const y = at[1] + dy;
    const z = at[2] + dz;
    if (last?.at[0] !== x >> 4 || last.at[1] !== y >> 4 || last.at[2] !== z >> 4) {
      const chunkAt: TransferChunk["at"] = [x >> 4, y >> 4, z >> 4];
      if (chunks.size * TRANSFER_CELLS > LIMITS.importCells)
        throw tooLarge(`it touches over ${chunks.size - 1} chunks`);
      last = chunks.get(chunkAt.join()) ?? { at: chunkAt, cells: new Uint16Array(TRANSFER_CELLS) };
      chunks.set(chunkAt.join(), last);
    }
    last.cells[transferIndex(x, y, z)] = values.get(material) ?? 0;
  });
  return chunks;
}

/** Every chunk of the box, with `air` wherever the box has no cell. They are made one at a time, as they are sent. */
function* withAir(chunks: Map<string, TransferChunk>, { min, max }: Box, air: number): Generator<TransferChunk> {
  for (let y = min[1] >> 4; y <= max[1] >> 4; y++) {
    for (let z = min[2] >> 4; z <= max[2] >> 4; z++) {
      for (let x = min[0] >> 4; x <= max[0] >> 4; x++) {
        const at: TransferChunk["at"] = [x, y, z];
        const inside = (axis: number, offset: number) => {
          const cell = at[axis] * 16 + (offset & 15);
          return cell >= min[axis] && cell <= max[axis];
        };
        const cells = chunks.get(at.join())?.cells ?? new Uint16Array(TRANSFER_CELLS);
        for (let i = 0; i < TRANSFER_CELLS; i++) {
          if (cells[i] === 0 && inside(0, i) && inside(2, i >> 4) && inside(1, i >> 8)) cells[i] = air;
        }
        yield { at, cells };
      }
    }
  }
}

async function upload(room: AdminRoom, model: Model, chunks: Iterable<TransferChunk>, total: number): Promise<void> {
  const materials = [...model.materials, AIR];
  let done = 0;
  await withProgress("chunks", async (bar) => {
    bar.start(total);
    let batch: TransferChunk[] = [];
    for (const chunk of chunks) {
      if (batch.push(chunk) < Math.min(BATCH_CHUNKS, total - done)) continue;
      const body = encodeChunkBatch({ materials, chunks: batch });
      await room.requestJson<{ cells: number }>("/chunks", "cells", { method: "POST", body });
      done += batch.length;
      bar.update(done);
      batch = [];
    }
  }).catch((error) => {
    if (done === 0 || !(error instanceof RoomError)) throw error;
    throw advised(error, `${done} of ${total} chunks are in: run it again to finish.`);
  });
}

export async function importModel(
  path: string,
  room: AdminRoom,
  options: { at: Point; replace?: boolean },
): Promise<Report> {
  const model = await readModel(path);
  if (model.materials.length >= LIMITS.transferMaterials) throw tooLarge(`it has ${model.materials.length} materials`);
  const box = { min: options.at, max: perAxis((axis) => options.at[axis] + model.size[axis] - 1) };
  const created = await room.create();
  checkFit(model.size, box, await room.bounds());

  const occupied = cutIntoChunks(model, options.at);
  const chunks = options.replace ? volume(box, 4) : occupied.size;
  await upload(
    room,
    model,
    options.replace ? withAir(occupied, box, model.materials.length + 1) : occupied.values(),
    chunks,
  );

  const { size, count: cells } = model;
  const what = `${counted(cells, "cell")} of ${counted(model.materials.length, "material")}`;
  return {
    data: { room: room.name, created, size, ...box, cells, chunks, materials: model.materials.length },
    lines: [`Imported ${what} into ${created ? "the new room " : ""}${room.name}, from ${showBox(box)}.`],
  };
}
