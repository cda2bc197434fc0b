// Every story runs under StrictMode, with React's development build. Its globals are in test/react/page.js.
import { signToken } from "edgeroom/auth";
import { createElement } from "react";
import { renderToString } from "react-dom/server";
import { describe, expect, test } from "vitest";
import { Menu } from "../react/menu.js";
import { until as eventually, SECRET } from "../workerd/harness.js";
import { chromiumPath } from "./chromium.js";
import { useReactPage } from "./react-page.js";

const site = useReactPage();
const doorOf = async (name) => (await site.server.admin(name, "/entities?type=door")).entities[0].fields.log;

describe.skipIf(!chromiumPath)("useRoom", () => {
  test("takes one seat, keeps it through renders with new inline options, and leaves on unmounting", async () => {
    const page = await site.open();
    const result = await page.evaluate(async () => {
      const progress = [];
      const render = (turn) => {
        const options = {
          name: `Ann ${turn}`,
          args: {},
          predict: { ...predicted },
          onProgress: () => progress.push(turn),
        };
        show(h(Seated, { url: urlOf("once"), options }));
      };
      render(1);
      render(2);
      await connected();
      const first = state;
      render(3);
      await call("toast", { words: "Cheers" });
      return { statuses: seen.status, sockets: sockets.length, sameState: state === first, progress: progress.at(-1) };
    });
    expect(result).toEqual({ statuses: ["joining", "connected"], sockets: 1, sameState: true, progress: 2 });
    expect(await doorOf("once")).toEqual(["Ann 1 joins"]);

    await page.evaluate(() => show(null));
    await expect.poll(() => doorOf("once"), { timeout: 60_000 }).toEqual(["Ann 1 joins", "Ann 1 leaves"]);
  });

  test("waits for a URL, and never renders one URL with another's room", async () => {
    const page = await site.open();
    const result = await page.evaluate(async () => {
      for (const url of [undefined, urlOf("first"), urlOf("second"), null]) {
        show(h(Seated, { url }));
        if (url) await connected();
      }
      return { statuses: seen.status, places: seen.place.filter((place) => !place.endsWith("undefined")) };
    });
    expect(result).toEqual({
      statuses: ["idle", "joining", "connected", "joining", "connected", "idle"],
      places: ["first: first", "second: second"],
    });
    for (const name of ["first", "second"]) await eventually(async () => (await doorOf(name)).includes("Guest leaves"));
  });

  test("gives a refused join as an error, and tries again under a new key", async () => {
    const result = await site.tell(async () => {
      const fail = async (key, url, options) => {
        show(h(Seated, { key, url, options }));
        await until(() => state.status === "closed");
        return { code: state.error.code, room };
      };
      const refused = await fail(1, urlOf("strict"), { name: "Rowdy" });
      const badUrl = await fail(2, "ftp://nowhere");
      const timedOut = await fail(3, urlOf("strict"), {
        token: () => new Promise(() => {}),
        signal: AbortSignal.timeout(1),
      });
      show(h(Seated, { key: 4, url: urlOf("strict"), options: { name: "Ann" } }));
      await connected();
      return { refused, badUrl, timedOut, log: doorLog() };
    });
    expect(result).toEqual({
      refused: { code: "barred", room: undefined },
      badUrl: { code: "invalid_value", room: undefined },
      timedOut: { code: "aborted", room: undefined },
      log: ["Ann joins"],
    });
  });

  test("a timeout that ends after the join leaves the player in, and unmounting still leaves", async () => {
    const result = await site.tell(async () => {
      const timeout = new AbortController();
      show(h(Seated, { url: urlOf("patient"), options: { signal: timeout.signal } }));
      await connected();
      timeout.abort(new DOMException("Too slow.", "TimeoutError"));
      const afterTimeout = room.status;
      show(null);
      await microtasks();
      return { afterTimeout, afterUnmounting: room.status };
    });
    expect(result).toEqual({ afterTimeout: "connected", afterUnmounting: "closed" });
  });

  test("unmounting at any stage of a join and mounting again ends in one seat, never replaced", async () => {
    const result = await site.tell(async () => {
      let key = 0;
      const remount = () => show(h(Seated, { key: key++, url: urlOf("restless") }));
      const nextSocket = (event) =>
        new Promise((resolve) => {
          globalThis.onSocket = (socket) =>
            event ? socket.addEventListener(event, () => setTimeout(resolve)) : resolve();
        });
      remount();
      for (const stage of [undefined, "open", "message"]) {
        remount();
        await nextSocket(stage);
      }
      remount();
      await connected();
      await until(() => sockets.filter(({ readyState }) => readyState !== WebSocket.CLOSED).length === 1);
      await call("toast", { words: "Here at last" });
      return { guests: room.all("guest").length, status: state.status, wasClosed: seen.status.includes("closed") };
    });
    expect(result).toEqual({ guests: 1, status: "connected", wasClosed: false });
  });

  test("leaves while an Activity hides it, and joins again when it is shown", async () => {
    const log = await site.tell(async () => {
      const render = (mode) => show(h(Activity, { mode }, h(Seated, { url: urlOf("tabs") })));
      render("visible");
      await connected();
      const first = room;
      render("hidden");
      await until(() => first.status === "closed");
      render("visible");
      await until(() => room && room !== first);
      return doorLog();
    });
    expect(log).toEqual(["Guest joins", "Guest leaves", "Guest joins"]);
  });

  test("a reconnect keeps the room and its snapshots and asks the newest token function; a kick says why", async () => {
    const token = await signToken(SECRET, { playerId: "ann", expiresInS: 600 });
    const page = await site.open();
    const result = await page.evaluate(async (token) => {
      const asked = [];
      const children = [[List, { type: "mug", as: "mugs" }]];
      const render = (turn) =>
        show(h(Seated, { url: urlOf("shaky"), options: { token: () => asked.push(turn) && token }, children }));
      render("old");
      await connected();
      const before = { room, mugs: last("mugs") };
      render("new");
      sockets[0].close();
      await until(() => seen.status.length === 4);
      const kept = room === before.room && last("mugs") === before.mugs;
      return { statuses: seen.status, asked, kept, error: state.error };
    }, token);
    const statuses = ["joining", "connected", "reconnecting", "connected"];
    expect(result).toEqual({ statuses, asked: ["old", "new"], kept: true, error: undefined });

    await site.server.admin("shaky", "/kick", { playerId: "ann" });
    const kicked = await page.evaluate(async () => {
      await until(() => state.status === "closed");
      return { code: state.error.code, roomName: room.name };
    });
    expect(kicked).toEqual({ code: "kicked", roomName: "shaky" });
  });

  test("another token is another player", async () => {
    const tokens = await Promise.all(
      ["ann", "bob"].map((playerId) => signToken(SECRET, { playerId, expiresInS: 600 })),
    );
    const players = await site.tell(async (tokens) => {
      const players = [];
      for (const token of tokens) {
        show(h(Seated, { url: urlOf("shared"), options: { token } }));
        await connected();
        players.push(room.playerId);
      }
      return players;
    }, tokens);
    expect(players).toEqual(["ann", "bob"]);
  });

  test("with match, it asks the directory again only for other tags", async () => {
    const [first, reordered, other] = await site.tell(async () => {
      const rooms = [];
      for (const match of [{ mode: "darts", size: "2" }, { size: "2", mode: "darts" }, { mode: "dice" }]) {
        show(h(Seated, { url: serverUrl, options: { match } }));
        await connected();
        rooms.push({ name: room.name, sockets: sockets.length });
      }
      return rooms;
    });
    expect(reordered).toEqual(first);
    const { rooms } = await (await site.server.fetch("/rooms")).json();
    expect(rooms.find(({ name }) => name === first.name).tags).toEqual({ mode: "darts", size: "2" });
    expect(rooms.find(({ name }) => name === other.name).tags).toEqual({ mode: "dice" });
  });

  test("hydrates what a server rendered without a mismatch, and then joins", async () => {
    const url = site.server.roomUrl("served");
    const html = renderToString(createElement(Menu, { url }));
    const page = await site.open();
    const keptItsNode = await page.evaluate(
      async ({ html, url }) => {
        const main = document.querySelector("main");
        main.innerHTML = html;
        const served = main.firstChild;
        hydrateRoot(main, h(StrictMode, null, h(globalThis.Menu, { url })));
        await until(() => main.textContent === "connected: Ann has 2 mugs and heard Welcome");
        return main.firstChild === served;
      },
      { html, url },
    );
    expect(keptItsNode).toBe(true);
    expect(await doorOf("served")).toEqual(["Ann joins"]);
  });
});

describe.skipIf(!chromiumPath)("snapshots", () => {
  test("only what has changed renders, once for a frame, and components share one list", async () => {
    const result = await site.tell(async () => {
      const children = [
        [List, { type: "mug", as: "mugs" }],
        [List, { type: "mug", as: "twin" }],
        [List, { type: "guest", as: "guests" }],
        [One, { pick: (room) => room.all("mug")[1], as: "second" }],
      ];
      show(h(Seated, { url: urlOf("thrifty"), children }));
      await connected();
      const rendersFor = async (name, args) => {
        const before = { ...renders };
        await call(name, args);
        return Object.keys(renders)
          .flatMap((each) => Array(renders[each] - before[each]).fill(each))
          .sort();
      };
      const before = last("mugs");
      const one = await rendersFor("sip", { mugs: [before[0]] });
      const after = last("mugs");
      return {
        withoutRoom: seen.mugs[0],
        renders: {
          one,
          both: await rendersFor("sip", { mugs: after }),
          none: await rendersFor("toast", { words: "" }),
        },
        sips: { before: before[0].sips, after: after[0].sips },
        isKept: after[1] === before[1],
        isShared: last("twin") === last("mugs") && last("second") === last("mugs")[1],
        isFrozen: Object.isFrozen(after) && Object.isFrozen(after[0]),
      };
    });
    expect(result).toEqual({
      withoutRoom: [],
      renders: { one: ["mugs", "twin"], both: ["mugs", "second", "twin"], none: [] },
      sips: { before: 0, after: 1 },
      isKept: true,
      isShared: true,
      isFrozen: true,
    });
  });

  test.each(["sent", "predicted"])(
    "an old snapshot keeps its lists and maps through edits that are %s",
    async (how) => {
      const result = await site.tell(async (how) => {
        const options = { predict: how === "predicted" ? predicted : {} };
        const children = [[One, { pick: (room) => room.first("mug"), as: "mug" }]];
        show(h(Seated, { url: urlOf(how), options, children }));
        await connected();
        await call("mark", { mug: last("mug"), by: "Ann" });
        await call("spice", { mug: last("mug"), name: "clove" });
        await call("spice", { mug: last("mug"), name: "mace" });
        const [, ...mugs] = seen.mug;
        return {
          history: mugs.map(({ marks, spices }) => [...marks.map(({ by }) => by), ...spices.keys()].join(" ")),
          listIsKept: mugs[1].marks === mugs[3].marks,
          isFrozen: mugs.every(({ marks, spices }) => [marks, ...marks, spices].every(Object.isFrozen)),
        };
      }, how);
      expect(result).toEqual({ history: ["", "Ann", "Ann clove", "Ann clove mace"], listIsKept: true, isFrozen: true });
    },
  );

  test("a field comes and goes with the right to see it", async () => {
    const secrets = await site.tell(async () => {
      show(h(Seated, { url: urlOf("private"), children: [[One, { pick: (room) => room.first("mug"), as: "mug" }]] }));
      await connected();
      for (const mine of [true, false]) await call("claim", { mug: last("mug"), mine });
      return seen.mug.slice(1).map((mug) => ("secret" in mug ? mug.secret : "absent"));
    });
    expect(secrets).toEqual(["absent", "rum", "absent"]);
  });

  test("a predicted spawn shows before any frame, and its snapshot still names it once it has its key", async () => {
    const result = await site.tell(async () => {
      const options = { predict: predicted };
      const render = (...more) =>
        show(h(Seated, { url: urlOf("eager"), options, children: [[List, { type: "mug", as: "mugs" }], ...more] }));
      render();
      await connected();
      const poured = call("pour");
      await microtasks();
      const guess = last("mugs")[2];
      render([One, { pick: () => guess, as: "chosen" }]);
      await poured;
      await call("sip", { mugs: [guess] });
      const { id, sips } = last("chosen");
      return {
        wasGuess: guess.id < 0,
        hasKey: id >= 0,
        sips,
        pose: room.pose(guess),
        lost: seen.chosen.includes(undefined),
      };
    });
    expect(result).toMatchObject({ wasGuess: true, hasKey: true, sips: 1, pose: { x: 7, sips: 1 }, lost: false });
  });

  test("a snapshot does not name the next entity that gets its id", async () => {
    const result = await site.tell(async () => {
      let first;
      const children = [
        [List, { type: "mug", as: "mugs" }],
        [One, { pick: () => (first ??= last("mugs")?.[0]), as: "first" }],
      ];
      show(h(Seated, { url: urlOf("reused"), children: children.slice(0, 1) }));
      await connected();
      show(h(Seated, { url: urlOf("reused"), children }));
      for (const mug of last("mugs")) await call("smash", { mug });
      const heir = () => last("mugs").find(({ id }) => id === first.id);
      while (!heir()) await call("pour");
      const refusal = await call("sip", { mugs: [first] }).catch(({ code }) => code);
      return { history: seen.first.map((mug) => mug?.x), newer: heir().generation > first.generation, refusal };
    });
    expect(result).toEqual({ history: [1, undefined], newer: true, refusal: "stale_entity" });
  });

  test("after travel the new room renders, and an old snapshot does not name what has its key there", async () => {
    const result = await site.tell(async () => {
      const render = (...more) =>
        show(h(Seated, { url: urlOf("here"), children: [[List, { type: "mug", as: "mugs" }], ...more] }));
      render();
      await connected();
      const [old] = last("mugs");
      render([One, { pick: () => old, as: "old" }]);
      await call("go", { to: "there" });
      await until(() => last("place") === "here: there");
      const [twin] = last("mugs");
      return {
        hasSameKey: twin !== old && twin.id === old.id && twin.generation === old.generation,
        old: last("old"),
        refusal: await call("sip", { mugs: [old] }).catch(({ code }) => code),
      };
    });
    expect(result).toEqual({ hasSameKey: true, old: undefined, refusal: "stale_entity" });
  });

  test("useEntity(room, room.avatar) follows the player to another avatar, to none, and back", async () => {
    const names = await site.tell(async () => {
      show(h(Seated, { url: urlOf("masks"), children: [[One, { pick: (room) => room.avatar, as: "me" }]] }));
      await connected();
      for (const name of ["Fox", undefined, "Owl"]) await call("become", { name });
      return seen.me.map((me) => me?.name);
    });
    expect(names).toEqual([undefined, "Guest", "Fox", undefined, "Owl"]);
  });
});

describe.skipIf(!chromiumPath)("useEvent", () => {
  test("each component hears each event once, from onJoin on, through its newest handler", async () => {
    const heard = await site.tell(async () => {
      const heard = [];
      const render = (...names) => {
        const children = names.map((name) => [Ear, { onWords: (words) => heard.push(`${name}: ${words}`) }]);
        show(h(Seated, { url: urlOf("loud"), children }));
      };
      render("left", "right");
      await until(() => heard.length > 0);
      render("newer");
      await call("toast", { words: "Cheers" });
      render();
      await call("toast", { words: "Anyone?" });
      render("late");
      await microtasks();
      return heard;
    });
    expect(heard).toEqual(["left: Welcome", "right: Welcome", "newer: Cheers", "late: Anyone?"]);
  });

  test.each(["unmounts", "takes another room"])(
    "an event that comes just as a component %s goes to the next listener",
    async (how) => {
      const heard = await site.tell(async (how) => {
        const heard = [];
        const render = (...others) => show(h(Seated, { url: urlOf(how.replaceAll(" ", "-")) }), ...others);
        render(null);
        await connected();
        const [socket] = sockets;
        const ear = (name, props) => h(Ear, { room, onWords: (words) => heard.push(`${name}: ${words}`), ...props });
        render(ear("old"));
        await until(() => heard.length > 0);

        // The frame is held back until React has committed, and has yet to run that commit's effects.
        const frames = [];
        globalThis.onMessage = (event) => {
          event.stopImmediatePropagation();
          frames.push(event.data);
        };
        const toasted = call("toast", { words: "Cheers" });
        await until(() => frames.some((data) => data.byteLength && new TextDecoder().decode(data).includes("Cheers")));
        function Release() {
          useLayoutEffect(() => {
            globalThis.onMessage = undefined;
            for (const data of frames.splice(0)) socket.dispatchEvent(new MessageEvent("message", { data }));
          });
        }
        render(how === "unmounts" ? null : ear("roomless", { room: undefined }), ear("new"), h(Release));
        await toasted;
        return heard;
      }, how);
      expect(heard).toEqual(["old: Welcome", "new: Cheers"]);
    },
  );

  test("a handler that throws harms no other, and the room reports it", async () => {
    const result = await site.tell(async () => {
      const [heard, reported] = [[], []];
      show(h(Seated, { url: urlOf("clumsy") }));
      await connected();
      room.on("error", ({ message }) => reported.push(message));
      const spill = () => {
        throw new Error("Spilt.");
      };
      const children = [spill, (words) => heard.push(words)].map((onWords) => [Ear, { onWords }]);
      show(h(Seated, { url: urlOf("clumsy"), children }));
      await call("toast", { words: "Cheers" });
      return { heard, reported };
    });
    expect(result).toEqual({ heard: ["Welcome", "Cheers"], reported: ["Spilt.", "Spilt."] });
  });
});
