import { signToken } from "edgeroom/auth";
import { unpack } from "msgpackr";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasToolchain } from "../../scripts/dotnet.js";
import { csharpSource } from "../../src/cli/csharp/source.ts";
import { checkCompatible } from "../../src/schema/compatibility.ts";
import { publicSchema } from "../../src/schema/spec.ts";
import { game } from "../conformance/game.js";
import { expectConformance, storedRuns, VECTOR_FOLDER } from "../conformance/vectors.js";
import { SECRET, startWorker } from "../workerd/harness.js";
import { churn, offers, otherSchemas, store, swarm } from "./fresh-vectors.js";
import { manualSources } from "./manual.js";
import { ODD, ODD_DEFAULTS, game as oddGame } from "./odd-game.js";
import { build, RUNTIMES, reportsOf, runProgram } from "./toolchain.js";

const ADVICE = "there is no .NET and Mono in .dotnet. Install them with `node scripts/install-dotnet.js`.";
const decoded = (message) => unpack(Buffer.from(message, "base64"));

if (!hasToolchain() && process.env.CI) {
  test("CI has the C# toolchain", () => expect.unreachable(`The C# client cannot be tested: ${ADVICE}`));
} else if (!hasToolchain()) {
  // Vitest shows no console of a file whose tests are all skipped.
  process.stderr.write(`\nThe C# client's tests are skipped: ${ADVICE}\n`);
}

describe.skipIf(!hasToolchain())("the C# client", () => {
  let churned;

  beforeAll(async () => {
    const generated = { "Trial.cs": csharpSource(game, "TrialGame"), "Odd.cs": csharpSource(oddGame, "Studio.Odd") };
    await build({ ...generated, ...(await manualSources()) });
    churned = await churn();
  }, 300_000);

  test("its public names are those that are frozen", async () => {
    const [lines] = await runProgram(".NET", "surface");
    await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("./surface.txt");
  });

  test("the classes of a game with odd names compile, and keep its names and defaults as they are", async () => {
    const [[hello]] = await runProgram(".NET", "names");
    const [, { args, settings }] = decoded(hello);
    expect(args).toEqual(Object.fromEntries(ODD.map((name) => [name, name])));
    const nested = [['"', [{ label: "🗡", maybe: 1, none: null }]]];
    expect(settings).toEqual({ ...ODD_DEFAULTS, bytes: Buffer.from(ODD_DEFAULTS.bytes), nested, label: 'a"b\\' });
  });

  test("RP5: no damaged message throws, or has it allocate more than a megabyte", async () => {
    const [{ reasons, mostBytes }] = await runProgram(".NET", "damage", VECTOR_FOLDER, "4000");
    expect(reasons).toEqual(
      expect.arrayContaining(["bad_frame", "baseline", "chunk_version", "gap", "motion", "schema"]),
    );
    expect(mostBytes).toBeLessThan(2 ** 20);
  });

  test("ST7, DP1: it fits the rooms that the TypeScript client fits, and waits for one that is outdated", async () => {
    const schemas = otherSchemas();
    const verdictOn = (schema) => {
      try {
        checkCompatible(publicSchema(game.$.schema), schema);
        return { status: "joining", refusal: null };
      } catch ({ message }) {
        return { status: "closed", refusal: message };
      }
    };
    const vectors = { current: offers(schemas, false), outdated: offers([schemas[0]], true) };
    const reports = await runProgram(".NET", "replay", store("offers", vectors));
    const verdicts = reports.map(({ observed: [{ status, refusal }] }) => ({ status, refusal }));
    expect(verdicts).toEqual([...schemas.map(verdictOn), { status: "joining", refusal: null }]);
    expect(new Set(verdicts.slice(0, -1).map(({ status }) => status))).toEqual(new Set(["joining", "closed"]));
  });

  test("a steady frame allocates no more for 500 moving entities than for 5", async () => {
    const swarms = store("swarms", { few: await swarm(5), many: await swarm(500) });
    const [few, many] = await runProgram(".NET", "garbage", swarms);
    expect(many.bytesPerFrame).toBeLessThan(few.bytesPerFrame + 100);
    expect(many.bytesPerFrame).toBeLessThan(500);
  });

  describe.for(Object.keys(RUNTIMES))("under %s", (runtime) => {
    test("RP3, RP10: it passes every vector", async () => {
      const reports = await runProgram(runtime, "replay", VECTOR_FOLDER);
      const observed = new Map(reports.map(({ name, observed }) => [name, observed]));
      for (const run of storedRuns()) expectConformance(run, observed.get(run.name));
    });

    test("RP7, RP10: it keeps up with a room that changes at random", async () => {
      const [{ observed }] = await runProgram(runtime, "replay", store("churn", { churned }));
      expectConformance(churned, observed);
    });

    test("CM2, CM5, XR3: it plays on workerd, through a kill and a transfer", async () => {
      const objects = { ROOMS: "Room", DIRECTORY: "Directory" };
      const server = await startWorker({ entry: new URL("./worker.js", import.meta.url), objects });
      onTestFinished(() => server.stop());
      const story = {};
      for await (const report of reportsOf(
        runtime,
        "play",
        server.url,
        await signToken(SECRET, { playerId: "ann", expiresInS: 600 }),
      )) {
        Object.assign(story, report);
        if (!report.earning) continue;
        await server.kill();
        await server.restart();
      }
      const { met, talked, walked, survived, travelled, left } = story;
      expect(met).toMatchObject({ playerId: "ann", guestId: expect.stringMatching(/^guest:/), forged: "unauthorized" });
      expect(met).toMatchObject({ secret: 42, secretAsSeen: null, listing: [{ name: met.name, mode: 'trial "é"' }] });

      expect(talked.echoed).toEqual({ ...talked.sent, count: -(2 ** 52) });
      expect(talked.sent).toMatchObject({ label: "épée 🗡", mood: "shy", bag: [["__proto__", 1]], spare: null });
      expect(talked).toMatchObject({ keeperIsAvatar: true, refusal: "too_poor" });
      expect(talked.dug).toEqual({ blockedBefore: true, blocked: false, beside: true });
      expect(talked.barred).toEqual({ blocked: true, forItself: false, own: "air" });
      expect(walked).toEqual({ jumps: 3, wasDrawnAhead: true });

      const wages = survived.totals.map((_total, place) => 10 * (place + 1));
      expect(wages.length).toBeGreaterThan(45);
      expect(survived).toEqual({ totals: wages, earned: wages, gold: wages.at(-1), isSameObject: true });

      // The call that raced the transfer either ran in the old room or was refused. The isle's wage is the default.
      const total = survived.gold + (travelled.meanwhile === "travelled" ? 0 : 10) + 1;
      expect(travelled).toMatchObject({ arrivals: [`${met.name} isle/é`], total, lastEvent: total });
      expect(travelled).toMatchObject({ stale: "stale_entity", oldIsAlive: false });
      expect(left).toEqual({ status: "closed", strayCallbacks: 0, rejected: [] });
      expect(server.logs.filter(({ level, event }) => event && level === "error")).toEqual([]);
    });
  });

  describe("on a scripted socket", () => {
    let stories;
    const outcome = async (name) => {
      stories ??= await runProgram(".NET", "habits", VECTOR_FOLDER);
      return stories[0][name];
    };

    test("it waits twice as long after each lost socket, up to 5 seconds, and says so once", async () => {
      const { waitsMs, ...rest } = await outcome("backOff");
      expect(rest).toEqual({ statuses: ["Reconnecting unreachable"], openSockets: 1 });
      for (const [place, waitMs] of waitsMs.entries()) {
        const mostMs = Math.min(5000, 250 * 2 ** place);
        expect(waitMs).toBeGreaterThanOrEqual(mostMs / 2);
        expect(waitMs).toBeLessThanOrEqual(mostMs + 10);
      }
    });

    test("it pings every 5 seconds, and gives up a socket that is silent for 20", async () => {
      expect(await outcome("silence")).toEqual({ pings: 8, before: "connected", after: "reconnecting" });
    });

    test("CL2: after a sleep it drops a dead socket within 3 seconds, and sets its clock by a live one", async () => {
      expect(await outcome("woken")).toEqual({ alive: "connected", askedForSnapshot: true, dead: "reconnecting" });
    });

    test("CM2: once kicked it stays away, and an unanswered call has an unknown outcome", async () => {
      const expected = { statuses: ["Closed kicked"], unanswered: "outcome_unknown", later: "kicked", sockets: 1 };
      expect(await outcome("kicked")).toEqual(expected);
    });

    test("it asks for a fresh token for each socket, until three have been refused", async () => {
      const offered = ["edgeroom.2", `token.${Buffer.from("token 3?").toString("base64url")}`];
      expect(await outcome("tokens")).toEqual({ asked: ["hall", "hall", "hall"], offered });
    });

    test("MM1: it asks for another match when its room is full, and fails with the server's code", async () => {
      const request = 'https://game.test/v1/match {"guestKey":"key","tags":{"mode":"duel"},"settings":{}}';
      const url = "wss://game.test/v1/rooms/a%2F1?matched";
      expect(await outcome("rematch")).toEqual({ requests: [request, request], url, joined: "overloaded" });
    });

    test("XR3: a join that is sent on and finds no seat comes back with its ticket", async () => {
      const { paths, hellos } = await outcome("turnedBack");
      expect(paths).toEqual(["/rooms/hall", "/rooms/b", "/rooms/hall"]);
      const greetings = hellos.map(decoded).map(([, { forwarded, staleTicket }]) => ({ forwarded, staleTicket }));
      expect(greetings).toEqual([{}, { forwarded: "join" }, { staleTicket: "t" }]);
    });

    test("XR3: a reference from a room that was left names nothing in the next", async () => {
      const refused = { inEvent: "stale_entity", inField: "stale_entity", inResult: "stale_entity" };
      expect(await outcome("leftBehind")).toEqual({ ...refused, haveOneKey: true, areEqual: false });
    });

    test("all that await a join or a leave go on inside a poll, with or without a synchronization context", async () => {
      expect(await outcome("awaiters")).toEqual({ withoutContext: 6, withContext: 6 });
    });

    test("CL3: a token source that leaves the room ends the join", async () => {
      expect(await outcome("signedOut")).toEqual({ sockets: 0, requests: [] });
    });

    test("a list of entities never changes, so a loop over it may await", async () => {
      expect(await outcome("keptList")).toEqual({ lengths: [0, 1, 2, 3, 4], changed: 0 });
    });

    test("it dials a room whose name .NET cannot normalize", async () => {
      const [underMono] = await runProgram("Mono", "habits", VECTOR_FOLDER);
      for (const paths of [await outcome("oddRoomName"), underMono.oddRoomName])
        expect(paths).toEqual(["/rooms/%EF%BF%BE"]);
    });

    test("it refuses a game's mistakes by name, before they reach the room", async () => {
      expect(await outcome("mistakes")).toEqual({
        beforePoll: "pending",
        tooOften: "echo.times must be a number from 1 to 9.",
        halfALetter: "invalid_value",
        tooLong: "too_large",
        lastAllowed: "pending",
        oneTooMany: "too_many_commands",
        input: "invalid_value: input.east must be a number from -1 to 1.",
        presses: expect.stringMatching(/^too_many_presses: 256 presses/),
        write: expect.stringMatching(/^read_only: Only move may write/),
        url: expect.stringMatching(/^invalid_value: The URL must start with/),
      });
    });

    test("RP9: a handler that throws harms neither the others nor the client", async () => {
      const reported = [expect.stringMatching(/^Poll was called from one of its own callbacks/)];
      expect(await outcome("throwing")).toEqual({
        unheard: "A fault of the game's.",
        heard: 1,
        status: "connected",
        reported,
      });
    });

    test("CM5: an event waits for its handler and for a poll, and is acknowledged only then", async () => {
      expect(await outcome("lateHandler")).toEqual({
        acknowledgedBefore: 0,
        beforePoll: 0,
        totals: [1],
        acknowledgedAfter: 2,
      });
    });

    test("CL3: a join that is cancelled opens no socket, and a leave waits 5 seconds for the room", async () => {
      expect(await outcome("cancelled")).toEqual({
        count: 0,
        joined: "left",
        left: "done",
        whileWaiting: "pending",
        overdue: "done",
      });
    });

    test("it sends input once per step, and keeps a burst of calls within the room's rate", async () => {
      const { inputMessages, callMessages } = await outcome("rate");
      expect(inputMessages).toBeGreaterThanOrEqual(20);
      expect(inputMessages).toBeLessThanOrEqual(23);
      expect(callMessages).toBeGreaterThan(50);
      expect(callMessages).toBeLessThanOrEqual(60);
    });
  });
});
