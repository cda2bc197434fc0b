export { readSchem } from "./schem.ts";
export { readVox } from "./vox.ts";
export { writeVox } from "./vox-writer.ts";
