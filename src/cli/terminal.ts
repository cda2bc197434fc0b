import { createInterface } from "node:readline";
import progress from "cli-progress";
import { messageOf, RoomError } from "../base/errors.ts";
import type { Box } from "../voxel/types.ts";

/** What a command found: for `--json`, and as lines for people. */
export interface Report {
  data: object;
  lines: string[];
}

export interface Progress {
  start(total: number): void;
  update(done: number): void;
}

/** Text from files and servers must not break lines or drive the terminal. */
export function oneLine(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}

export function print({ data, lines }: Report, json: boolean | undefined): void {
  console.log(json ? JSON.stringify(data) : lines.map(oneLine).join("\n"));
}

/** Prints one line, and makes the command exit with 1. */
export function printFailure(error: unknown): void {
  const message = messageOf(error);
  const code = error instanceof RoomError && error.code !== message ? `${error.code}: ` : "";
  console.error(oneLine(`error: ${code}${message}`));
  process.exitCode = 1;
}

/** Asks on standard error, which keeps standard output for the result. Ctrl-C and Ctrl-D give undefined. */
export function ask(lines: string[], question: string): Promise<string | undefined> {
  console.error(lines.map(oneLine).join("\n"));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const { promise, resolve } = Promise.withResolvers<string | undefined>();
  terminal.once("close", () => resolve(undefined)).question(question, resolve);
  return promise.then((answer) => {
    terminal.close();
    // Without Enter, the cursor is still on the question's line.
    if (answer === undefined) console.error();
    return answer;
  });
}

export function table(rows: [string, unknown][]): string[] {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, value]) => `${label.padEnd(width)}  ${value}`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function showBox({ min, max }: Box): string {
  return `${min} to ${max}`;
}

/** Runs `work` with a bar on standard error, which is drawn only on a terminal and is gone afterwards. */
export async function withProgress<T>(unit: string, work: (bar: Progress) => Promise<T>): Promise<T> {
  const format = `[{bar}] {percentage}%  {value}/{total} ${unit}`;
  // With line wrapping left on, an interrupt leaves the terminal as it was.
  const bar = new progress.SingleBar({ format, clearOnComplete: true, linewrap: true });
  try {
    return await work({ start: (total) => bar.start(total, 0), update: (done) => bar.update(done) });
  } finally {
    bar.stop();
  }
}
