// A template is the folder `starter/common` and one folder beside it. Where both have a file, the template's part goes
// after the common one, so that wrangler.toml, the README and the ignores are each written once.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { RoomError, show } from "../base/errors.ts";
import { filesUnder } from "./disk.ts";

const TEMPLATES = ["plain", "react"];

const STARTER = fileURLToPath(new URL("starter", import.meta.url));

export interface Template {
  /** The text of each file but package.json, by its path in a project. */
  texts: Map<string, string>;
  /** The paths of the parts of its package.json, the common one first. */
  manifests: string[];
}

export function readTemplate(name: string): Template {
  if (!TEMPLATES.includes(name)) {
    throw new RoomError("invalid_value", `There is no template ${show(name)}: choose ${TEMPLATES.join(" or ")}.`);
  }
  const folders = [join(STARTER, "common"), join(STARTER, name)];
  const texts = new Map<string, string>();
  for (const folder of folders) {
    for (const path of filesUnder(folder).filter((path) => path !== "package.json")) {
      // npm leaves a .gitignore out of a package, so a template's has no dot.
      const target = path === "gitignore" ? ".gitignore" : path;
      const text = readFileSync(join(folder, path), "utf8");
      texts.set(target, texts.has(target) ? `${texts.get(target)}\n${text}` : text);
    }
  }
  return { texts, manifests: folders.map((folder) => join(folder, "package.json")) };
}
