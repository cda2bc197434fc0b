// Writes each page's TypeScript blocks into a folder of its own, where they can import each other.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = join(root, ".build/examples");

const manual = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
export const pages = ["README.md", "CONTRIBUTING.md", "llms.txt", ...manual.map((name) => `docs/${name}`)].map(
  (path) => ({
    path,
    text: readFileSync(join(root, path), "utf8"),
  }),
);

/** A block that starts with `// name.ts` gets that name. */
export function extractPage({ path: page, text }, home) {
  return [...text.matchAll(/^```(tsx?)\n(.*?)^```$/gms)].map(([, extension, code], index) => {
    const name = code.match(/^\/\/ ([\w.-]+\.tsx?)/)?.[1] ?? `example-${index + 1}.${extension}`;
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, name), code);
    return { page, name, home, code, file: join(home, name) };
  });
}

export function extractExamples() {
  rmSync(folder, { recursive: true, force: true });
  return pages.flatMap((page) => extractPage(page, join(folder, basename(page.path, ".md"))));
}
