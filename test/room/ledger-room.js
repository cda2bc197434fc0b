// The game that the tests of tables share.
import { t } from "edgeroom";
import { coinRoom } from "./coin-room.js";

export const profile = { kills: t.int({ index: true }), name: t.string({ max: 200_000 }), bag: t.map(t.int()) };

/** `sim.table(use)` runs code on the table `profile`, and `sim.commit(use)` also lets its tick pass. */
export function ledgerRoom(fields = profile, options = {}) {
  const sim = coinRoom({ tables: { profile: fields }, ...options });
  return Object.assign(sim, {
    table: (use) => sim.run((room) => use(room.tables.profile, room)),
    keys: (query) => sim.table((table) => table.list(query).map(([key]) => key)),
    reshape: (next, nextOptions) => sim.deploy({ tables: { profile: next }, ...nextOptions }),
    async commit(use) {
      sim.table(use);
      await sim.step();
    },
    async fill(count, valuesOf = (i) => ({ kills: i })) {
      for (let from = 0; from < count; from += 10_000) {
        await sim.commit((table) => {
          for (let i = from; i < Math.min(count, from + 10_000); i++) table.set(`p${i}`, valuesOf(i));
        });
      }
    },
  });
}
