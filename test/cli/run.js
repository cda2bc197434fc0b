import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { ADMIN_KEY, SECRET } from "../workerd/harness.js";

const bin = fileURLToPath(new URL("../../src/cli/bin.ts", import.meta.url));
// Stripping the types afresh would be most of each run's time.
const NODE_COMPILE_CACHE = fileURLToPath(new URL("../../.build/compile-cache", import.meta.url));

/** An empty folder for one test, and the `edgeroom` command running in it. */
export function shell(secrets = { EDGEROOM_ADMIN_KEY: ADMIN_KEY, EDGEROOM_SECRET: SECRET }) {
  const cwd = mkdtempSync(join(tmpdir(), "edgeroom-cli-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const env = {
    ...process.env,
    EDGEROOM_ADMIN_KEY: "",
    EDGEROOM_SECRET: "",
    NODE_NO_WARNINGS: "1",
    NODE_COMPILE_CACHE,
    ...secrets,
  };
  let folder = cwd;
  const start = (args, nodeOptions = []) => {
    const { promise, resolve } = Promise.withResolvers();
    const child = execFile(
      process.execPath,
      [...nodeOptions, bin, ...args],
      { cwd: folder, env },
      (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
    return { child, result: promise };
  };
  const run = (...args) => start(args).result;
  return {
    run,
    start,
    cd(name) {
      folder = join(cwd, name);
    },
    /** Runs as if in a terminal. At the command's first words, it types what `reply` gives. */
    converse(args, reply) {
      const { child, result } = start(args, ["--import", "data:text/javascript,process.stdin.isTTY=true"]);
      child.stderr.once("data", async () => child.stdin.end(await reply()));
      return result;
    },
    path: (name) => join(cwd, name),
    async json(...args) {
      const { status, stdout, stderr } = await run(...args, "--json");
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
      return JSON.parse(stdout);
    },
    /** Expects a failure, told in one line, and gives that line. */
    async refusal(...args) {
      const result = await run(...args);
      expect(result).toEqual({ status: 1, stdout: "", stderr: expect.stringMatching(/^error: .+\n$/) });
      return result.stderr;
    },
  };
}
