// A page of the first release cannot follow a forward, so it cannot find out for itself that one leads nowhere.
import { expect, test } from "vitest";
import { outcome } from "../room/coin-room.js";
import { backupOf, coast, joinAsOldPage, restore } from "./coast.js";

test("XR3: an old page is turned away while its player has a seat elsewhere, and not once that is lost", async () => {
  const { rooms, port, isle } = coast();
  isle.run(() => {});
  await isle.hibernate();
  const withoutAnn = backupOf(isle, false);
  const ann = await port.join("ann");
  await rooms.settle(ann.call("sail", { to: "isle" }));
  await rooms.advance(500);
  expect(await outcome(joinAsOldPage(port, "ann"))).toBe("unsupported_protocol");
  rooms.link("port", "isle").cut();
  expect(await outcome(joinAsOldPage(port, "ann"))).toBe("timed_out");
  rooms.link("port", "isle").restore();
  expect([ann.name, ann.status]).toEqual(["isle", "connected"]);

  await restore(isle, withoutAnn);
  expect(await joinAsOldPage(port, "ann")).toMatchObject({ name: "port", avatar: { ownerId: "ann" } });
});
