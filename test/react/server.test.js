import { createElement } from "react";
import { renderToString } from "react-dom/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { Menu } from "./menu.js";

test.each([
  ["/rooms/bar", "joining"],
  [undefined, "idle"],
])("a server renders the URL %s as %s, with no socket and no warning", async (url, status) => {
  const [WebSocket, warn] = [vi.fn(), vi.spyOn(console, "error")];
  vi.stubGlobal("WebSocket", WebSocket);
  onTestFinished(() => vi.unstubAllGlobals());

  const html = renderToString(createElement(Menu, { url: url && `http://127.0.0.1${url}` }));
  await new Promise(setImmediate);

  expect(html).toBe(`<p>${status}: nobody has 0 mugs and heard nothing</p>`);
  expect(WebSocket).not.toHaveBeenCalled();
  expect(warn).not.toHaveBeenCalled();
});
