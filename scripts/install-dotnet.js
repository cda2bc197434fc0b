// Installs the toolchain of the C# client's tests, unless it is there. It has no dependencies, and runs on old Nodes.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { hasToolchain, prefix } from "./dotnet.js";

// The SDK of version 8 carries netstandard2.1's reference assemblies. Later ones fetch them from NuGet.
const PACKAGES = ["dotnet-sdk=8", "mono"];

for (const tool of ["micromamba", "mamba", "conda"]) {
  if (hasToolchain()) break;
  if (spawnSync(tool, ["--version"]).status !== 0) continue;
  console.error(`Installing .NET 8 and Mono into .dotnet with ${tool}.`);
  // What an interrupted install has left would be refused as a target.
  rmSync(prefix, { recursive: true, force: true });
  const create = ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...PACKAGES];
  spawnSync(tool, create, { stdio: ["ignore", 2, 2] });
}
if (!hasToolchain()) {
  console.error("Could not install .NET and Mono. This needs micromamba, mamba or conda, on Linux or macOS.");
  process.exit(1);
}
