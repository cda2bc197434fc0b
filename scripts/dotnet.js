// Where the C# toolchain is: conda-forge's .NET SDK and Mono, in .dotnet/.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const prefix = fileURLToPath(new URL("../.dotnet", import.meta.url));
export const dotnetRoot = join(prefix, "lib", "dotnet");
export const dotnet = join(dotnetRoot, "dotnet");
export const mono = join(prefix, "bin", "mono");

export const hasToolchain = () => existsSync(dotnet) && existsSync(mono);
