import { expect, test } from "vitest";
import { errors, PHONE, photograph, play, server, until } from "./pages.js";
import { layoutFaults } from "./rectangles.js";

export function replayStories() {
  test("a saved replay seeks both ways and gives the game back, and a damaged one is refused in words", async () => {
    const page = await play("/rooms/past?lite", PHONE);
    const cell = await page.evaluate(async () => {
      const { room } = sandbox;
      const [x, y, z] = [room.avatar.x + 2, room.avatar.y + 2, room.avatar.z].map(Math.floor);
      await room.call("build", { x, y, z, block: "brick" });
      return [x, y, z];
    });
    const buffer = await server.replay("past");

    const choosing = page.waitForEvent("filechooser");
    await page.getByRole("button", { name: "Replay" }).tap();
    await (await choosing).setFiles({ name: "past.replay", mimeType: "application/octet-stream", buffer });
    const slider = page.getByRole("slider", { name: "Time" });
    await slider.waitFor();
    await slider.press("End");
    await page.getByRole("button", { name: "Play", exact: true }).waitFor();
    const drawn = async () => {
      const found = await until(
        page,
        (cell) => {
          const { replay, scenery } = replays.viewer;
          const [x, y, z] = cell.map((coordinate) => Math.floor(coordinate / 16) * 16);
          const mesh = scenery.landscape.group.children.find(({ position }) => position.equals({ x, y, z }));
          if (!mesh || mesh === globalThis.lastMesh) return undefined;
          globalThis.lastMesh = mesh;
          return {
            block: replay.world.get(...cell).name,
            nameTags: document.querySelectorAll("#replay-tags *").length,
          };
        },
        cell,
      );
      return found.jsonValue();
    };
    expect(await drawn()).toEqual({ block: "brick", nameTags: 1 });
    expect(await layoutFaults(page)).toEqual([]);
    await photograph(page, "replay");
    await slider.press("Home");
    expect(await drawn()).toMatchObject({ block: "air" });
    await slider.press("End");
    expect(await drawn()).toEqual({ block: "brick", nameTags: 1 });

    await page.evaluate(
      (bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "cut.replay"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
      },
      [...buffer.subarray(0, 200)],
    );
    expect(await page.getByRole("dialog").textContent()).toMatch(
      /cut.replay cannot be played\s+.*damaged or cut short/,
    );
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Back to the game" }).tap();
    await page.getByRole("navigation", { name: "Blocks" }).waitFor();
    expect(await page.locator("#replay-tags *").count()).toBe(0);
    expect(errors).toEqual([]);
  });
}
