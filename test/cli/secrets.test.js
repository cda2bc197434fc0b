import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { verifyToken } from "edgeroom/auth";
import { expect, test } from "vitest";
import { unstable_getVarsForDev } from "wrangler";
import { shell } from "./run.js";

/** A folder with these files, and no secrets in the environment unless they are given. */
function project(files, environment = {}) {
  const terminal = shell(environment);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(terminal.path(name)), { recursive: true });
    writeFileSync(terminal.path(name), content);
  }
  /** What `wrangler dev` would give the Worker. */
  const wranglerVars = (env) => {
    const bindings = unstable_getVarsForDev(terminal.path("wrangler.toml"), undefined, {}, env, true);
    return Object.fromEntries(Object.entries(bindings).map(([name, { value }]) => [name, value]));
  };
  return { ...terminal, wranglerVars };
}

const secret = (value) => `EDGEROOM_SECRET=${value}\n`;
const OWN_COPY = { "package.json": '{"dependencies":{"edgeroom":"file:../e.tgz"}}' };
const FRESH = expect.stringMatching(/^[0-9a-f]{64}$/);

async function expectSignedWith(value, { json }, ...options) {
  const { token } = await json("token", "ann", ...options);
  expect(await verifyToken(value, token)).toEqual({ playerId: "ann" });
}

test.each([
  ["a .env", { ".env": `\ufeffexport EDGEROOM_SECRET = 'two words' # ours\r\n` }, "two words"],
  ["a carriage return as the end of a line", { ".env": "EDGEROOM_SECRET=a\rOTHER=1\r" }, "a"],
  [".env.local over .env", { ".env": secret("a"), ".env.local": secret("b") }, "b"],
  [".env under a .env.local that lacks it", { ".env": secret("a"), ".env.local": "OTHER=1" }, "a"],
  [".dev.vars over both", { ".dev.vars": secret("c"), ".env": secret("a"), ".env.local": secret("b") }, "c"],
  ["a .env.local beside a folder called .env", { ".env/pyvenv.cfg": "", ".env.local": secret("b") }, "b"],
  ["no environment's file unasked", { ".dev.vars": secret("c"), ".dev.vars.beta": secret("d") }, "c"],
  ["an environment's .dev.vars", { ".dev.vars": secret("c"), ".dev.vars.beta": secret("d") }, "d", "beta"],
  [".dev.vars for an environment with none", { ".dev.vars": secret("c"), ".env.beta": secret("e") }, "c", "beta"],
  ["an environment's .env", { ".env.local": secret("b"), ".env.beta": secret("e") }, "e", "beta"],
  ["references in a .env", { ".env": `A=1\nB=$A\n${secret(`$B-\${A}-\${C:-3}-\\$A-$`)}` }, "1-1-3-$A-$"],
  ["no references in .dev.vars", { ".dev.vars": `A=1\n${secret("$A")}` }, "$A"],
])("the command and wrangler both take %s", async (_, files, expected, env) => {
  const folder = project(files);
  expect(folder.wranglerVars(env).EDGEROOM_SECRET).toBe(expected);
  await expectSignedWith(expected, folder, ...(env ? ["--env", env] : []));
});

test("the environment wins, and a subfolder uses the files beside wrangler's config", async () => {
  const files = { "wrangler.jsonc": "{}", ".env": secret("root"), "art/.env": secret("stray") };
  await expectSignedWith("given", project(files, { EDGEROOM_SECRET: "given" }));
  const folder = project(files);
  folder.cd("art");
  await expectSignedWith("root", folder);
});

test("a secret that wrangler would not find is an error that says where it belongs", async () => {
  const hidden = project({ ".dev.vars": "OTHER=1", ".env": secret("a") });
  expect(await hidden.refusal("token", "ann")).toMatch(/missing_secret.*in \.dev\.vars.*neither wrangler nor this/);
  const off = project({ ".env": secret("a") }, { CLOUDFLARE_LOAD_DEV_VARS_FROM_DOT_ENV: "false" });
  expect(await off.refusal("token", "ann")).toMatch(/missing_secret/);
  const puzzling = project({ ".env": `A=1\n${secret(`\${A:+b}`)}` });
  expect(await puzzling.refusal("token", "ann")).toMatch(/cannot work out/);
});

test("init adds the secrets that a .dev.vars lacks, after its own bytes", async () => {
  const own = "\ufeff# café\r\nEDGEROOM_SECRET=\r\nEDGEROOM_ADMIN_KEY=mine\r\nSTRIPE=sk";
  const folder = project({ ...OWN_COPY, ".dev.vars": own });
  await folder.json("init");
  expect(readFileSync(folder.path(".dev.vars"), "utf8").slice(0, own.length)).toBe(own);
  const vars = folder.wranglerVars();
  expect(vars).toEqual({ STRIPE: "sk", EDGEROOM_ADMIN_KEY: "mine", EDGEROOM_SECRET: FRESH });
  await expectSignedWith(vars.EDGEROOM_SECRET, folder);
});

test("init beside a .env hides none of it, and keeps its own secrets out of git", async () => {
  const own = `STRIPE=sk\n${secret("mine")}`;
  const folder = project({ ...OWN_COPY, ".env": own });
  await folder.json("init");
  expect(folder.wranglerVars()).toEqual({ STRIPE: "sk", EDGEROOM_SECRET: "mine", EDGEROOM_ADMIN_KEY: FRESH });
  expect(readFileSync(folder.path(".env"), "utf8")).toBe(own);
  expect(readFileSync(folder.path(".gitignore"), "utf8").split("\n")).toContain(".env*.local");
});

test("init writes nothing beside a .dev.vars that it could only spoil", async () => {
  const own = Buffer.from("\ufeffSTRIPE=sk\r\n", "utf16le");
  const { refusal, path } = project({ ...OWN_COPY, ".dev.vars": own });
  expect(await refusal("init")).toMatch(/\.dev\.vars as UTF-8/);
  expect(readdirSync(path(".")).sort()).toEqual([".dev.vars", "package.json"]);
  expect(readFileSync(path(".dev.vars"))).toEqual(own);
});
