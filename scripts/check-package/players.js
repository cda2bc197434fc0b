// Plays a template's page in Chromium: Ann at a desktop, and Bob on a phone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";

const DESKTOP = { viewport: { width: 1100, height: 700 } };
const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
const WAIT_MS = 120_000;

const button = (page, name) => page.getByRole("button", { name });
const sees = (page, text) => page.getByText(text, { exact: true }).waitFor();

/** How two players get into one room, by template. Each gives the room's name. */
const ENTRANCES = {
  async plain({ ann, bob, origin }) {
    await Promise.all([ann.goto(`${origin}/?name=Ann`), bob.goto(`${origin}/?name=Bob`)]);
    await Promise.all([sees(ann, "Ann in lobby"), sees(bob, "Bob in lobby")]);
    return "lobby";
  },
  async react({ ann, bob, origin, photograph }) {
    await Promise.all([ann.goto(origin), bob.goto(origin)]);
    await ann.getByLabel("Your name").fill("Ann");
    await bob.getByLabel("Your name").fill("Bob");
    await button(ann, "Quick match").click();
    await sees(bob, "1 of 100");
    await photograph(bob, "lobby-phone");
    await button(bob, "Join").tap();
    await Promise.all([sees(ann, "Bob"), sees(bob, "Ann")]);
    return ann.locator(".place").getAttribute("title");
  },
};

/** `afterwards` is given Ann's page while she is still playing. */
export async function playInBrowser(browser, project, { screenshots, afterwards }) {
  const problems = [];
  const pages = await Promise.all([DESKTOP, PHONE, DESKTOP].map((device) => browser.newPage(device)));
  const [ann, bob, operator] = pages;
  for (const page of pages) {
    page.setDefaultTimeout(WAIT_MS);
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (line) => line.type() === "error" && problems.push(line.text()));
  }
  const photograph = (page, name) =>
    screenshots && page.screenshot({ path: join(screenshots, `${project.template}-${name}.png`) });
  const adminKey = parseEnv(readFileSync(join(project.folder, ".dev.vars"), "utf8")).EDGEROOM_ADMIN_KEY;
  try {
    const room = await ENTRANCES[project.template]({ ann, bob, origin: project.origin, photograph });
    const entities = (type) => entitiesOf(`${project.origin}/admin/rooms/${room}`, adminKey, type);

    await ann.keyboard.press("e");
    await sees(ann, "10 gold");
    await photograph(ann, "desktop");
    await project.server.until("the coin to come back", async () => (await entities("coin")).length === 5);
    // Bob's page may be a frame behind the room, and then finds no coin in reach.
    await project.server.until("Bob to take the same coin", async () => {
      await button(bob, "Take coin").tap();
      return bob.getByText(/^\d+0 gold$/).isVisible();
    });
    await button(bob, "Lay stone").tap();
    await walkRightByTouch(
      bob,
      project.server,
      async () => (await entities("hero")).find(({ name }) => name === "Bob").x,
    );
    await photograph(bob, "phone");

    await operator.goto(`${project.origin}/admin`);
    await operator.getByLabel("Admin key").fill(adminKey);
    await operator.keyboard.press("Enter");
    await operator.getByRole("link", { name: room }).waitFor();

    await afterwards?.(ann);
    assert.deepEqual(problems, [], "The pages log no errors");
  } catch (error) {
    throw new Error([`The ${project.template} page: ${error.message}`, ...problems, project.server.output].join("\n"));
  } finally {
    await Promise.all(pages.map((page) => page.close()));
  }
}

/** The fields of a room's entities of one type, as the room has them. */
async function entitiesOf(roomUrl, adminKey, type) {
  const answer = await fetch(`${roomUrl}/entities?type=${type}`, { headers: { Authorization: `Bearer ${adminKey}` } });
  return (await answer.json()).entities.map(({ fields }) => fields);
}

async function walkRightByTouch(page, server, readX) {
  const startX = await readX();
  const screen = await page.context().newCDPSession(page);
  await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 320, y: 320 }] });
  await server.until("a finger to move the hero", async () => (await readX()) > startX + 1);
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}
