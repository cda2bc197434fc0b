// Installs the toolchain of the C# client's tests, unless it is there. It has no dependencies, and runs on old Nodes.

import { rmSync } from "node:fs";
import { installFromConda } from "./conda.js";
import { hasToolchain, prefix } from "./dotnet.js";

// The SDK of version 8 carries netstandard2.1's reference assemblies. Later ones fetch them from NuGet.
const PACKAGES = ["dotnet-sdk=8", "mono"];

// What an interrupted install has left would be refused as a target.
if (!hasToolchain()) rmSync(prefix, { recursive: true, force: true });
const notice = "Installing .NET 8 and Mono into .dotnet";
if (!installFromConda({ prefix, packages: PACKAGES, isInstalled: hasToolchain, notice })) {
  console.error("Could not install .NET and Mono. This needs micromamba, mamba or conda, on Linux or macOS.");
  process.exit(1);
}
