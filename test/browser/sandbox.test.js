// The sandbox's page in Chromium. Its stories are in sandbox/, by subject. They run from this one file so that they share a
// server, which takes seconds to start, and whose build two test files would write over each other.
import { describe } from "vitest";
import { chromiumPath } from "./chromium.js";
import { addressStories } from "./sandbox/addresses.js";
import { chatStories } from "./sandbox/chat.js";
import { goldStories } from "./sandbox/gold.js";
import { layoutStories } from "./sandbox/layout.js";
import { newcomerStories } from "./sandbox/newcomer.js";
import { shareServerAndBrowser } from "./sandbox/pages.js";
import { portalStories } from "./sandbox/portal.js";
import { replayStories } from "./sandbox/replay.js";
import { togetherStories } from "./sandbox/together.js";

describe.skipIf(!chromiumPath)("the sandbox in Chromium", { timeout: 300_000 }, () => {
  shareServerAndBrowser();
  describe("playing together", togetherStories);
  describe("addresses", addressStories);
  describe("a newcomer", newcomerStories);
  describe("chat", chatStories);
  describe("the layout", layoutStories);
  describe("gold", goldStories);
  describe("the portal", portalStories);
  describe("replays", replayStories);
});
