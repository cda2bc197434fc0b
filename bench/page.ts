import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";
import type { Row } from "./measure.ts";
import { chart, tables } from "./report.ts";

const docs = join(import.meta.dirname, "../docs");

/** Replaces what stands between a part's markers in docs/performance.md, and draws its chart. */
export function publish(name: string, command: string, runs: readonly Row[][]): void {
  const path = join(docs, "performance.md");
  const page = readFileSync(path, "utf8");
  const markers = new RegExp(`<!-- ${name} -->.*?<!-- end -->`, "s");
  if (!markers.test(page)) throw new Error(`Add <!-- ${name} --> and <!-- end --> to docs/performance.md.`);
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  const section = [
    `<!-- ${name} -->`,
    tables(runs),
    `${runs.length} runs of \`${command}\`, on ${machine}, Node ${process.versions.node}.`,
    `![A chart of these figures](charts/${name}.svg)`,
    "<!-- end -->",
  ];
  mkdirSync(join(docs, "charts"), { recursive: true });
  writeFileSync(join(docs, "charts", `${name}.svg`), chart(name, runs));
  writeFileSync(
    path,
    page.replace(markers, () => section.join("\n\n")),
  );
}
