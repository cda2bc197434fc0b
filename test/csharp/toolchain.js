// Builds the client by its own project file, and one test program that runs under both .NET and Mono.
import { execFile, spawn } from "node:child_process";
import { globSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { dotnet, dotnetRoot, mono } from "../../scripts/dotnet.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = join(root, ".build/csharp");
const out = join(folder, "out");
const program = join(out, "Tests.dll");

const env = {
  ...process.env,
  DOTNET_ROOT: dotnetRoot,
  DOTNET_CLI_HOME: join(folder, "home"),
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: "1",
  DOTNET_GENERATE_ASPNET_CERTIFICATE: "false",
  DOTNET_EnableDiagnostics: "0",
  DOTNET_LTTNG: "0",
  DOTNET_NOLOGO: "1",
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  DOTNET_TieredPGO: "0",
  NO_PROXY: "127.0.0.1",
  no_proxy: "127.0.0.1",
};

async function sdk(...args) {
  await promisify(execFile)(dotnet, args, { cwd: root, env }).catch(({ stdout, stderr, message }) => {
    throw new Error(stdout || stderr ? `${stdout}${stderr}` : message);
  });
}

/** `sources` are more files for the test program, by name. Warnings are errors in them too. */
export async function build(sources) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  for (const [name, text] of Object.entries(sources)) writeFileSync(join(folder, name), text);
  const artifacts = ["--artifacts-path", join(folder, "artifacts"), "--output", out];
  await sdk("build", "clients/csharp/DotNet~", "-c", "Release", "--disable-build-servers", "-v", "q", ...artifacts);
  const [csc] = globSync(join(dotnetRoot, "sdk/*/Roslyn/bincore/csc.dll"));
  const [netstandard] = globSync(
    join(dotnetRoot, "packs/NETStandard.Library.Ref/*/ref/netstandard2.1/netstandard.dll"),
  );
  // The program reads JSON with its own copy of the client's reader, since it sees only the client's public names.
  const borrowed = ["Json", "Plain", "Limits"].map((name) => `clients/csharp/Runtime/Encoding/${name}.cs`);
  await sdk(
    csc,
    ...["-nologo", "-langversion:9", "-nullable:enable", "-warnaserror", "-debug:portable", `-out:${program}`],
    ...[netstandard, join(out, "Edgeroom.dll")].map((path) => `-reference:${path}`),
    ...borrowed,
    ...globSync([join(root, "test/csharp/program/*.cs"), join(folder, "*.cs")]),
  );
  const framework = { name: "Microsoft.NETCore.App", version: "8.0.0" };
  writeFileSync(join(out, "Tests.runtimeconfig.json"), JSON.stringify({ runtimeOptions: { framework } }));
}

export const RUNTIMES = { ".NET": dotnet, Mono: mono };

/** Yields each line that the program reports. It throws if the program fails. */
export async function* reportsOf(runtime, ...args) {
  const child = spawn(RUNTIMES[runtime], [program, ...args], { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
  onTestFinished(() => child.kill("SIGKILL"));
  const complaints = child.stderr.toArray();
  const status = new Promise((resolve) => child.on("close", resolve));
  for await (const line of createInterface({ input: child.stdout })) yield JSON.parse(line);
  if ((await status) !== 0) throw new Error(`The program failed under ${runtime}: ${Buffer.concat(await complaints)}`);
}

export const runProgram = (runtime, ...args) => Array.fromAsync(reportsOf(runtime, ...args));
