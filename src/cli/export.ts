import { RoomError } from "../base/errors.ts";
import { writeVox } from "../formats/index.ts";
import { decodeChunkBatch, NEXT_PAGE_HEADER, TRANSFER_CELLS } from "../protocol/chunk-transfer.ts";
import { volume } from "../voxel/boxes.ts";
import type { Box, Material, Point } from "../voxel/types.ts";
import type { AdminRoom } from "./admin.ts";
import { requestFailed } from "./advice.ts";
import { replaceFile } from "./disk.ts";
import { counted, type Report, showBox, withProgress } from "./terminal.ts";

type Options = Partial<Box> & { all?: boolean };
type Visitor = (x: number, y: number, z: number, material: Material) => void;

/** Pages stay run-length encoded, and are decoded for each pass, since a world's cells may not fit in memory. */
function visitPages(pages: Uint8Array[], origin: Point, visit: Visitor): void {
  for (const page of pages) {
    const { materials, chunks } = decodeChunkBatch(page);
    for (const { at, cells } of chunks) {
      const [x, y, z] = at.map((chunk, axis) => chunk * 16 - origin[axis]);
      for (let i = 0; i < TRANSFER_CELLS; i++) {
        if (cells[i] !== 0) visit(x + (i & 15), y + (i >> 8), z + ((i >> 4) & 15), materials[cells[i] - 1]);
      }
    }
  }
}

function download(room: AdminRoom, box: Box | undefined, mostChunks: number): Promise<Uint8Array[]> {
  return withProgress("chunks", async (bar) => {
    const query = new URLSearchParams(box && { min: box.min.join(), max: box.max.join() });
    const pages: Uint8Array[] = [];
    bar.start(mostChunks);
    for (let done = 0; ; ) {
      const response = await room.request(`/chunks?${query}`);
      const body = await response.arrayBuffer().catch((error) => {
        throw requestFailed(room.base, error);
      });
      pages.push(new Uint8Array(body));
      done += decodeChunkBatch(new Uint8Array(body)).chunks.length;
      bar.update(done);
      const cursor = response.headers.get(NEXT_PAGE_HEADER);
      if (cursor === null) return pages;
      query.set("cursor", cursor);
    }
  });
}

function survey(pages: Uint8Array[]): Box & { count: number; materials: Material[] } {
  const min: [number, number, number] = [Infinity, Infinity, Infinity];
  const max: [number, number, number] = [-Infinity, -Infinity, -Infinity];
  const widen = (axis: number, cell: number) => {
    if (cell < min[axis]) min[axis] = cell;
    if (cell > max[axis]) max[axis] = cell;
  };
  const materials = new Map<string, Material>();
  let count = 0;
  visitPages(pages, [0, 0, 0], (x, y, z, material) => {
    widen(0, x);
    widen(1, y);
    widen(2, z);
    materials.set(material.name, material);
    count++;
  });
  return { min, max, count, materials: [...materials.values()] };
}

/** The box that the options ask for, or none for the stored chunks, and the most chunks that it can give. */
async function chooseBox(room: AdminRoom, options: Options): Promise<[Box | undefined, number]> {
  if (!options.all && !options.min && !options.max) return [undefined, (await room.status()).chunks];
  const world = await room.bounds();
  const box = { min: options.min ?? world.min, max: options.max ?? world.max };
  if (box.min.some((cell, axis) => cell > box.max[axis])) {
    throw new RoomError(
      "invalid_value",
      `The box ${showBox(box)} is empty: --min must not be above --max on any axis.`,
    );
  }
  return [box, volume(box, 4)];
}

export async function exportWorld(room: AdminRoom, path: string, options: Options): Promise<Report> {
  if (/\.(schem|schematic|litematic)$/i.test(path)) {
    throw new RoomError("invalid_value", "export writes MagicaVoxel files: give the file a .vox name.");
  }
  return replaceFile(path, async (file) => {
    const [box, mostChunks] = await chooseBox(room, options);
    const pages = await download(room, box, mostChunks);
    const { min, max, count, materials } = survey(pages);
    if (count === 0) {
      const cause = box
        ? `There is only air from ${showBox(box)}.`
        : "No stored chunk has a cell: --all exports generated ones too.";
      throw new RoomError("empty_file", cause);
    }
    const size: Point = [max[0] - min[0] + 1, max[1] - min[1] + 1, max[2] - min[2] + 1];
    const bytes = writeVox({ size, count, materials, forEach: (visit) => visitPages(pages, min, visit) });
    await file.writeFile(bytes);
    const lines = [`Exported ${counted(count, "cell")} of ${room.name}, from ${showBox({ min, max })}, to ${path}.`];
    const colors = new Set(materials.map(({ color, opaque }) => `${color} ${opaque}`)).size;
    if (colors > 255) lines.push(`Its ${colors} colours were reduced to the 255 that a .vox holds.`);
    return { data: { room: room.name, file: path, size, min, max, cells: count, colors, bytes: bytes.length }, lines };
  });
}
