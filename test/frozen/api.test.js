import { expect, test } from "vitest";
import { describeApi } from "./declarations.js";

test("the exported API is the one on record", async () => {
  await expect(describeApi()).toMatchFileSnapshot("api.txt");
});
