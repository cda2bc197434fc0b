// A later release may add a kind of letter. It meets this one during a deploy, and after a rollback.
import { expect, test } from "vitest";
import { Store } from "../../src/storage/store.ts";
import { countOf, mailOf, realm } from "./realm.js";

/** Renames the kind of the letters in a room's journal. */
async function renameKind(sim, from, to) {
  await sim.crash();
  const journal = new Store(sim.object.sql).tables[1];
  for (const index of journal.indexes()) {
    const text = Buffer.from(journal.read(index).bytes).toString("latin1");
    journal.write(index, new Uint8Array(Buffer.from(text.replaceAll(from, to), "latin1")));
  }
}

test.each([
  ["its receiver", "cave"],
  ["its sender, once it is refused", "nowhere"],
])("XR1, XR2: a letter of an unknown kind waits at %s", async (_where, to) => {
  const { rooms, town, cave } = realm();
  cave.run(() => {});
  rooms.link("town", to).cut();
  town.run((room) => room.send(to, "note", {}, { carry: [room.spawn("sword")] }));
  await rooms.step();
  await renameKind(town, "message", "auction");
  rooms.link("town", to).restore();
  await rooms.advance(60_000);
  expect(mailOf(town)).toMatchObject({ letters: 1, waiting: [{ to }] });
  expect({ town: countOf(town, "sword"), cave: countOf(cave, "sword") }).toEqual({ town: 0, cave: 0 });
  expect(new Set(rooms.errors.map(({ message }) => message))).toEqual(
    new Set(["The letter is from a later Edgeroom."]),
  );
});
