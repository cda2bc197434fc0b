import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { verifyToken } from "edgeroom/auth";
import { expect, onTestFinished, test } from "vitest";
import { dot, vox } from "../formats/files.js";
import { SECRET } from "../workerd/harness.js";
import { shell } from "./run.js";

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/rooms/lobby`;
}

test("init joins an existing project without losing anything of it, and can be run again", async () => {
  const { json, path } = shell();
  const own = {
    name: "mine",
    type: "commonjs",
    scripts: { lint: "true" },
    devDependencies: { edgeroom: "file:../e.tgz" },
  };
  writeFileSync(path("package.json"), `\ufeff${JSON.stringify(own)}`);
  writeFileSync(path(".gitignore"), "notes.txt\r\n");
  writeFileSync(path("README.md"), "Mine");
  const read = () =>
    Object.fromEntries(
      readdirSync(path("."), { recursive: true })
        .filter((name) => name !== "public" && name !== "src")
        .map((name) => [name, readFileSync(path(name), "utf8")]),
    );

  await json("init");
  const files = read();
  expect(Object.keys(files)).toEqual(
    expect.arrayContaining(["src/game.ts", "src/play.ts", "wrangler.toml", "src/rules.test.ts"]),
  );
  expect(JSON.parse(files["package.json"])).toMatchObject({
    name: "mine",
    type: "module",
    scripts: { lint: "true", start: "wrangler dev" },
    dependencies: { edgeroom: "file:../e.tgz" },
  });
  expect(files["README.md"]).toBe("Mine");
  expect(files[".gitignore"].split(/\r?\n/)).toEqual(expect.arrayContaining(["notes.txt", ".dev.vars"]));
  expect(files[".dev.vars"]).toMatch(/EDGEROOM_ADMIN_KEY=\w{64}/);

  await json("init");
  expect(read()).toEqual(files);
});

test("init only adds to a .gitignore, whose own bytes stay as they are", async () => {
  const { json, path } = shell();
  const own = Buffer.from("# café\r\nnotes.txt", "latin1");
  writeFileSync(path(".gitignore"), own);
  await json("init");
  const after = readFileSync(path(".gitignore"));
  expect(after.subarray(0, own.length)).toEqual(own);
  expect(after.toString().split("\n")).toEqual(expect.arrayContaining(["notes.txt", ".dev.vars"]));
});

test("init writes nothing when it would overwrite a file", async () => {
  const { refusal, path } = shell();
  mkdirSync(path("src"));
  writeFileSync(path("src/game.ts"), "mine");
  writeFileSync(path("public"), "a file where a folder has to go");
  writeFileSync(path("vendor"), "and another");
  expect(await refusal("init", ".")).toMatch(/file_exists.*src\/game\.ts, public, vendor:/);
  expect(readdirSync(path("."), { recursive: true }).sort()).toEqual(["public", "src", "src/game.ts", "vendor"]);
});

test("init writes nothing beside a config that would be read in place of its own", async () => {
  const { refusal, path } = shell();
  const own = ["vite.config.js", "wrangler.jsonc"];
  for (const name of own) writeFileSync(path(name), "");
  expect(await refusal("init", "--template", "react")).toMatch(/file_exists.*wrangler\.jsonc, vite\.config\.js:/);
  expect(readdirSync(path(".")).sort()).toEqual(own);
});

test("init says which of the game's scripts it has left out for the project's own", async () => {
  const { run, path } = shell();
  const own = { scripts: { start: "node old.js" }, dependencies: { edgeroom: "file:../e.tgz" } };
  writeFileSync(path("package.json"), JSON.stringify(own));
  const notes = (await run("init")).stdout.match(/^Your own.*/gm);
  expect(notes).toEqual([`Your own "start" script was kept. The game's would be: wrangler dev`]);
});

test("init --template react writes the same game with another page, and keeps a project's own React", async () => {
  const { json, path } = shell();
  const own = { devDependencies: { edgeroom: "file:../e.tgz", react: "^18.3.0", "@types/react": "~18.3.20" } };
  writeFileSync(path("package.json"), JSON.stringify(own));
  const read = (name) => readFileSync(path(name), "utf8");

  const { files } = await json("init", "--template", "react");

  expect(files).toEqual(expect.arrayContaining(["src/game.ts", "src/Lobby.tsx", "vite.config.ts"]));
  expect(files).not.toContain("src/page.ts");
  const { scripts, dependencies, devDependencies } = JSON.parse(read("package.json"));
  expect(scripts).toMatchObject({ start: "node dev.ts", test: "vitest run" });
  expect(Object.keys(dependencies).sort()).toEqual(["edgeroom", "react-dom"]);
  expect({ ...dependencies, ...devDependencies }, "npm refuses to mix two Reacts").toMatchObject({
    "react-dom": "^18.3.0",
    "@types/react-dom": "^18",
  });
  expect(devDependencies).toMatchObject({ react: "^18.3.0", vite: expect.any(String), wrangler: expect.any(String) });
  expect(read("wrangler.toml")).toMatch(/class_name = "Directory".*vite build/s);
  expect(read(".gitignore").split("\n")).toEqual(expect.arrayContaining([".dev.vars", ".edgeroom/", "dist/"]));
});

test("init names the templates when it is asked for another, and writes nothing", async () => {
  const { refusal, path } = shell();
  expect(await refusal("init", "--template", "common")).toMatch(/no template "common": choose plain or react/);
  expect(readdirSync(path("."))).toEqual([]);
});

test("token signs with the secret in .dev.vars, with a byte-order mark and Windows line ends too", async () => {
  const { run, refusal, path } = shell({});
  expect(await refusal("token", "ann")).toMatch(/EDGEROOM_SECRET/);
  const text = '\ufeffEDGEROOM_SECRET="two words"\r\n# more\r\n';
  writeFileSync(path(".dev.vars"), text, "utf16le");
  expect(await refusal("token", "ann"), "wrangler refuses UTF-16 too").toMatch(/saved as UTF-8/);
  writeFileSync(path(".dev.vars"), Buffer.concat([Buffer.from(text), Buffer.from("# café", "latin1")]));
  const { stdout } = await run("token", "ann", "--room", "a b", "--name", "Ann", "--claims", '{"level":3}');
  const identity = await verifyToken("two words", stdout.trim(), { room: "a b" });
  expect(identity).toEqual({ playerId: "ann", name: "Ann", claims: { level: 3 } });
  await expect(verifyToken("two words", stdout.trim(), { room: "other" })).rejects.toThrow(/another room/);
});

test("token takes a room by its URL too, and an audience", async () => {
  const { json } = shell();
  const { token } = await json("token", "ann", "--room", "wss://example.com/play/rooms/a%20b/", "--audience", "vault");
  expect(await verifyToken(SECRET, token, { room: "a b", audience: "vault" })).toEqual({ playerId: "ann" });
  await expect(verifyToken(SECRET, token, { room: "other" })).rejects.toThrow(/another room/);
  expect(await json("token", "ann", "--room", "hotel/rooms/7"), "a name may hold slashes").toMatchObject({
    room: "hotel/rooms/7",
  });
});

test("a URL that is nearly right gets the way to mend it", async () => {
  const { refusal } = shell();
  const url = await serve((_, response) => response.writeHead(404).end());
  for (const command of ["status", "bots"]) {
    expect(await refusal(command, url.replace("http", "https"))).toMatch(/does not speak HTTPS. Use http:\/\/127/);
  }
  expect(await refusal("status", url.replace("/rooms", "/admin/rooms"))).toMatch(/without \/admin/);
  const moved = await serve((_, response) => response.writeHead(308, { Location: url }).end());
  expect(await refusal("status", moved)).toMatch(/answered 308.*give the final URL/);
});

test("bad arguments are refused in one line, before any request", async () => {
  const { refusal, path } = shell();
  let requests = 0;
  const url = await serve((_, response) => response.end(`${requests++}`));
  writeFileSync(path("notes.vox"), "not a model");
  writeFileSync(path("model.vox"), vox([dot(1)]));
  for (const name of ["room.backup", "huge.backup"]) writeFileSync(path(name), "ERBK\x02 and so on");
  truncateSync(path("huge.backup"), 2 ** 28 + 1);
  const cases = [
    [/unknown command.*status/, "stats"],
    [/looks like http/, "status", "lobby"],
    [/looks like a file/, "import", url, "notes.vox"],
    [/looks like http/, "token", "ann", "--room", "localhost:8787/rooms/lobby"],
    [/looks like http/, "token", "ann", "--room", "https://example.com/lobby"],
    [/audience must be text/, "token", "ann", "--audience", ""],
    [/is a file: give init a folder/, "init", "notes.vox"],
    [/Edgeroom backup, so load it with `edgeroom restore`/, "import", "room.backup", url],
    [/Edgeroom backup, so load it with `edgeroom restore`/, "import", "huge.backup", url],
    [/load it with `edgeroom import`/, "restore", "model.vox", url],
    [/three whole numbers/, "import", "notes.vox", url, "--at", "1,2"],
    [/Cannot read gone.vox: no such file/, "import", "gone.vox", url],
    [/unsupported_file/, "import", "notes.vox", url],
    [/bad_backup.*not an Edgeroom backup/, "restore", "notes.vox", url],
    [/Cannot write/, "backup", url, "no/such/folder"],
    [/from 1 to 1000/, "bots", url, "--count", "1001"],
  ];
  await Promise.all(cases.map(async ([cause, ...args]) => expect(await refusal(...args)).toMatch(cause)));
  expect(requests).toBe(0);
});

test("a backup that is cut off leaves the earlier one as it was", async () => {
  const { refusal, path } = shell();
  const url = await serve((_, response) => response.setHeader("Edgeroom-Bytes", 100).end("short"));
  writeFileSync(path("room.backup"), "earlier");
  expect(await refusal("backup", url, "room.backup")).toMatch(/cut off at 5 of 100/);
  expect(readdirSync(path("."))).toEqual(["room.backup"]);
  expect(readFileSync(path("room.backup"), "utf8")).toBe("earlier");
});

test("a server's words cannot break the line or drive the terminal, and a busy room is asked again", async () => {
  const { refusal } = shell();
  const errors = [
    { code: "busy", message: "Wait." },
    { code: "nope", message: "a\n\x1b[2Jb" },
  ];
  const url = await serve((_, response) => response.writeHead(409).end(JSON.stringify({ error: errors.shift() })));
  expect(await refusal("status", url)).toBe("error: nope: a [2Jb\n");
  expect(await refusal("status", url)).toMatch(/bad_answer.*409/);
});
