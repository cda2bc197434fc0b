// Unity cannot write into a package that comes from git, and ignores any file in it that has no .meta beside it.
import { createHash } from "node:crypto";
import { globSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("../clients/csharp", import.meta.url));

/** Without the folders that Unity skips. */
export const packagePaths = () =>
  globSync("**", { cwd: PACKAGE })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => path !== "." && !path.includes("~"));

/** By path. A GUID comes from its asset's path, so it is the same in every checkout. */
export function metaFiles() {
  const assets = packagePaths().filter((path) => !path.endsWith(".meta"));
  const metaOf = (path) => {
    const guid = createHash("sha256").update(`edgeroom/${path}`).digest("hex").slice(0, 32);
    return `fileFormatVersion: 2\nguid: ${guid}\n${statSync(join(PACKAGE, path)).isDirectory() ? "folderAsset: yes\n" : ""}`;
  };
  return Object.fromEntries(assets.map((path) => [`${path}.meta`, metaOf(path)]));
}

if (import.meta.main) {
  for (const path of packagePaths()) if (path.endsWith(".meta")) rmSync(join(PACKAGE, path));
  for (const [path, text] of Object.entries(metaFiles())) writeFileSync(join(PACKAGE, path), text);
}
