// The examples of docs/csharp.md, as sources for the test program.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { csharpSource } from "../../src/cli/csharp/source.ts";
import { extractPage, root } from "../docs/examples.js";

const page = { path: "docs/csharp.md", text: readFileSync(join(root, "docs/csharp.md"), "utf8") };

export async function manualSources() {
  const { game } = await import(extractPage(page, join(root, ".build/csharp-manual"))[0].file);
  const examples = Array.from(page.text.matchAll(/^```csharp\n(.*?)^```$/gms), ([, code], place) => [
    `Example${place + 1}.cs`,
    code,
  ]);
  return { "Arena.cs": csharpSource(game, "ArenaGame"), ...Object.fromEntries(examples) };
}
