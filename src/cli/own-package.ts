import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { RoomError } from "../base/errors.ts";
import { filesUnder, isFile } from "./disk.ts";

/** This file is two folders down, in `dist` as in `src`. */
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BLOCK = 512;

export const manifest: { version: string; files: string[] } = JSON.parse(
  readFileSync(join(ROOT, "package.json"), "utf8"),
);

/** One file of a ustar archive. Its time is left at zero, so that the same package always packs to the same bytes. */
function tarEntry(path: string, content: Buffer): Buffer {
  const entry = Buffer.alloc(BLOCK + Math.ceil(content.length / BLOCK) * BLOCK);
  const octal = (value: number, at: number, digits: number) => entry.write(value.toString(8).padStart(digits, "0"), at);
  entry.write(path, 0, 100);
  octal(0o644, 100, 7);
  octal(content.length, 124, 11);
  octal(0, 136, 11);
  entry.write(`${" ".repeat(8)}0`, 148);
  entry.write("ustar\u000000", 257);
  const checksum = entry.subarray(0, BLOCK).reduce((sum, byte) => sum + byte, 0);
  octal(checksum, 148, 7);
  content.copy(entry, BLOCK);
  return entry;
}

/**
 * The running copy of Edgeroom as an npm tarball. `npm pack` cannot make it: in an installed copy, older npms run the
 * `prepare` script, whose sources are not there.
 */
export function packSelf(): Buffer {
  if (!existsSync(join(ROOT, "dist", "index.js"))) {
    throw new RoomError("not_built", `Edgeroom is not built: run \`npm install\` in ${ROOT} first.`);
  }
  const paths = [...manifest.files, "LICENSE", "README.md", "package.json"]
    .filter((path) => existsSync(join(ROOT, path)))
    .flatMap((path) =>
      isFile(join(ROOT, path)) ? path : filesUnder(join(ROOT, path)).map((file) => `${path}/${file}`),
    );
  const isLeftOut = (path: string) => manifest.files.some((name) => `!${path}`.startsWith(`${name}/`));
  const entries = paths
    .filter((path) => !isLeftOut(path))
    .map((path) => tarEntry(`package/${path}`, readFileSync(join(ROOT, path))));
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]));
}
