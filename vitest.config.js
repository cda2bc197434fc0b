import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = fileURLToPath(new URL("./src", import.meta.url));
// Every test file, and every wrangler that one starts, loads the same code again.
process.env.NODE_COMPILE_CACHE ??= fileURLToPath(new URL("./.build/compile-cache", import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^edgeroom$/, replacement: `${source}/index.ts` },
      { find: /^edgeroom\/(\w+)$/, replacement: `${source}/$1/index.ts` },
    ],
  },
  test: {
    // Node runs the source as it is, which is much faster than through Vite. The pages and the starter game need Vite.
    server: {
      deps: {
        external: [/(?<!\/starter\/\w+)\/src\/(?!sandbox\/|inspector\/|cli\/starter\/|.*\/(src|test)\/).*\.ts$/],
      },
    },
    projects: [
      {
        extends: true,
        test: { name: "all", include: ["test/**/*.test.{js,ts}"], globalSetup: ["scripts/build-inspector.js"] },
      },
      {
        extends: true,
        test: {
          name: "production clock",
          include: ["test/room/*.test.js"],
          setupFiles: ["test/room/production-clock.js"],
        },
      },
    ],
    // Many tests spend their time waiting for workerd, so one more runs than there are cores.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Tests wait for conditions, so these only bound a hang on a slow machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
