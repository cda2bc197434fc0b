export { type LayoutRow, layouts, layoutTables } from "./layouts.ts";
export { paths } from "./paths.ts";
export { voxels } from "./queries.ts";
