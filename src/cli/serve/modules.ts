// An upload gives each module's type, which the project's `rules` may have chosen. workerd goes by the file's extension
// alone. So a module whose name would mislead it gets another extension, and the imports of it follow.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname, join, posix } from "node:path";

/** By the upload's content type, the extensions that workerd reads in the same way. */
const EXTENSIONS: Record<string, string[] | undefined> = {
  "application/octet-stream": [".bin"],
  "application/wasm": [".wasm"],
  "text/plain": [".txt", ".html", ".sql"],
};
const ES_MODULE = "application/javascript+module";
const IMPORTED_NAME = /((?:\bfrom\s*|\bimport\()"\.\/)([^"\n]+)"/g;
/** How the bundler writes the letters that ASCII lacks. */
const ESCAPE = /\\x(\w{2})|\\u(\w{4})|\\u\{(\w+)\}/g;

export async function writeModules(upload: FormData, folder: string): Promise<void> {
  const modules = [...upload].flatMap(([name, part]) =>
    typeof part === "string" ? [] : [{ name: posix.normalize(name), part }],
  );
  const suffixes = new Map(modules.map(({ name, part }) => [name, suffixFor(name, part.type)]));
  const withSuffix = (_: string, before: string, name: string) =>
    `${before}${name}${suffixes.get(unescaped(name)) ?? ""}"`;
  for (const { name, part } of modules) {
    const path = join(folder, name + suffixes.get(name));
    const content = part.type === ES_MODULE ? (await part.text()).replace(IMPORTED_NAME, withSuffix) : part.bytes();
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, await content);
  }
}

function suffixFor(name: string, type: string): string {
  const extensions = EXTENSIONS[type];
  return !extensions || extensions.includes(extname(name)) ? "" : extensions[0];
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, byte, unit, point) =>
    String.fromCodePoint(Number.parseInt(byte ?? unit ?? point, 16)),
  );
}
