import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { shell } from "./run.js";

const IMPORT = `import { defineGame, t } from "${new URL("../../src/index.ts", import.meta.url)}";`;
const gameNamed = (name) =>
  `defineGame({ name: "${name}", entities: { hero: { hp: t.int(), loot: t.enum(["cursed"], { visibleTo: "server" }) } } })`;

function project(files) {
  const sh = shell();
  const write = (path, text) => {
    mkdirSync(dirname(sh.path(path)), { recursive: true });
    writeFileSync(sh.path(path), text);
  };
  for (const [path, text] of Object.entries(files)) write(path, `${IMPORT}\n${text}`);
  return { ...sh, write, read: (path) => readFileSync(sh.path(path), "utf8") };
}

test("it writes the classes of src/game.ts, with nothing that only the server may know, and then leaves them alone", async () => {
  const sh = project({ "src/game.ts": `export const game = ${gameNamed("coin-rush")};`, "game.ts": "throw 1;" });
  expect(await sh.run("generate", "--csharp")).toEqual({
    status: 0,
    stdout: "Wrote CoinRushGame.cs: 1 entity type, 0 commands, 0 events, in the namespace CoinRushGame.\n",
    stderr: "",
  });
  expect(sh.read("CoinRushGame.cs")).toMatch(
    /namespace CoinRushGame\n.*class Hero .*public long Hp .*class CoinRushRoom /s,
  );
  expect(sh.read("CoinRushGame.cs")).not.toMatch(/loot|cursed/i);
  expect(await sh.json("generate", "--csharp")).toEqual({
    file: "CoinRushGame.cs",
    namespace: "CoinRushGame",
    changed: false,
  });
});

test("it finds an older project's game.ts and its default export, and makes the folder of --out", async () => {
  const sh = project({ "game.ts": `export default ${gameNamed("old")};` });
  await sh.json("generate", "--csharp", "--out", "Assets/Net/Old.cs", "--namespace", "Studio.Old");
  expect(sh.read("Assets/Net/Old.cs")).toContain("namespace Studio.Old\n");
});

test("bad input is told in one line, and leaves every file as it was", async () => {
  const sh = project({
    "good.ts": `export const game = ${gameNamed("good")};`,
    "none.ts": "export const speed: number = 4;",
    "two.ts": `export const a = ${gameNamed("a")}, b = ${gameNamed("b")};`,
    "wrong.ts": 'export const game = defineGame({ name: "a", entities: { hero: { id: t.int() } } });',
  });
  sh.write("Mine.cs", "class Mine {}");
  const before = readdirSync(sh.path("."));
  const refusals = [
    [["good.ts"], "Say which language to write: --csharp."],
    [["--csharp"], "There is no file src/game.ts or game.ts."],
    [["--csharp", "none.ts"], "none.ts exports no game."],
    [["--csharp", "two.ts"], "two.ts exports several games."],
    [["--csharp", "wrong.ts"], "Node cannot load wrong.ts: hero.id has a reserved name."],
    [["--csharp", "good.ts", "--namespace", "My.class"], "Give a namespace of your own"],
    [["--csharp", "good.ts", "--out", "Mine.cs"], "Mine.cs was not written by this command."],
    [["--csharp", "good.ts", "--out", "."], "Cannot write .: it is not a file."],
    [["--csharp", "good.ts", "--out", "Mine.cs/Good.cs"], "Cannot write Mine.cs/Good.cs: not a directory."],
  ];
  for (const [args, words] of refusals) expect(await sh.refusal("generate", ...args)).toContain(words);
  expect(readdirSync(sh.path("."))).toEqual(before);
  expect(sh.read("Mine.cs")).toBe("class Mine {}");
});
