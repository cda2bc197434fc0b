// Several rooms, which bots travel and trade between. What the rooms must hold follows from the acknowledged commands alone.
import { isDeepStrictEqual } from "node:util";
import { until } from "../../../test/workerd/harness.js";
import { digestOf } from "../digest.js";
import { itemUuid, START_GOLD, START_ITEMS, townOf } from "./game.js";
import { Trader } from "./trader.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const goldOf = (holders) => sum(holders.map(({ gold = 0 }) => gold));
const countsBy = (list, key) =>
  Object.fromEntries(
    Object.entries(Object.groupBy(list, (item) => item[key])).map(([name, { length }]) => [name, length]),
  );

export function towns(count) {
  const names = Array.from({ length: count }, (_, index) => townOf(index));
  return {
    entry: new URL("./worker.js", import.meta.url),
    makeBot: (number, run, server) => new Trader(number, run, server, names),
    async audit(server, bots, { faults }) {
      const expect = (what, found, expected) => {
        if (isDeepStrictEqual(found, expected)) return;
        faults.push(`${what}: expected ${JSON.stringify(expected)}, but found ${JSON.stringify(found)}`);
      };
      const rooms = await readTowns(server, names);
      const parcels = bots.flatMap(({ done }) => done.filter((command) => "gold" in command));
      for (const bot of bots) auditTrader(bot, rooms, expect);
      for (const room of rooms) auditStall(room, parcels, expect);
      auditItems(bots, rooms, expect);
      expect("the gold", totalGold(rooms), bots.length * START_GOLD);
      return summarize(bots, rooms, parcels);
    },
  };
}

/** Goods in the mail are in no town, so it waits until every letter has its answer. */
async function readTowns(server, names) {
  for (const name of names) await server.admin(name, "/create", {});
  for (const name of names) await until(async () => (await server.admin(name)).mail.letters === 0);
  return Promise.all(names.map(async (name) => ({ name, ...(await server.admin(name, "/actions/audit", {})).result })));
}

const totalGold = (rooms) => goldOf(rooms.flatMap(({ stall, traders }) => [stall, ...traders]));

function auditTrader({ number, done }, rooms, expect) {
  const avatars = rooms.flatMap(({ name, traders }) =>
    traders.filter((trader) => trader.number === number).map((trader) => ({ town: name, ...trader })),
  );
  const expected = { number, gold: START_GOLD - goldOf(done), commands: done.length, digest: digestOf(done) };
  expect(`the avatars of bot ${number}`, avatars, [{ town: done.at(-1)?.town, ...expected }]);
}

function auditStall({ name, stall, purses }, parcels, expect) {
  const { wanted = [], refused = [] } = Object.groupBy(parcels, (parcel) => (parcel.wanted ? "wanted" : "refused"));
  const fromHere = ({ town }) => town === name;
  const [heard, returned] = [wanted.filter(({ to }) => to === name), refused.filter(fromHere)];
  expect(`the stall of ${name}`, stall, {
    gold: goldOf(heard) + goldOf(returned),
    returned: returned.length,
    sent: countsBy(wanted.filter(fromHere), "to"),
    heard: countsBy(heard, "town"),
  });
  expect(`the unopened purses of ${name}`, purses, 0);
}

function auditItems(bots, rooms, expect) {
  const made = bots.flatMap(({ number }) => Array.from({ length: START_ITEMS }, (_, index) => itemUuid(number, index)));
  const found = rooms.flatMap(({ items }) => items);
  for (const uuid of made) expect(`the copies of item ${uuid}`, found.filter((each) => each === uuid).length, 1);
  expect("the number of items", found.length, made.length);
}

function summarize(bots, rooms, parcels) {
  const tally = (what) => sum(bots.map((bot) => bot.tally[what]));
  const held = (what) => sum(rooms.map((room) => room[what].length));
  return [
    `journeys: ${tally("journeys")}; calls that a journey overtook: ${tally("overtaken")}; joins sent onward: ${tally("forwarded")}`,
    `parcels: ${parcels.length}; refused and returned: ${sum(rooms.map(({ stall }) => stall.returned))}`,
    `${rooms.length} rooms hold ${held("traders")} avatars, ${held("items")} items and ${totalGold(rooms)} gold`,
  ];
}
