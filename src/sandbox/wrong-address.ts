// Plain words and a link, for a person who has opened an address that has no page. Programs get what they always do.
import type { Context, MiddlewareHandler } from "hono";
import { html } from "hono/html";
import { ROOM_NAME_BYTES } from "./game.ts";

/** How a browser asks for a page. Some HTTP libraries list HTML first too, but follow it with images. */
const WANTS_PAGE = /^text\/html\s*($|,\s*application\/xhtml)/i;
const HOW_TO_ADDRESS = "A room's address is /rooms/ and then one name, such as /rooms/garden.";

async function signpost(title: string, advice: string, status: number): Promise<Response> {
  const page = await html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>${title} · Edgeroom</title>
    <link rel="icon" href="/icon.svg" />
    <link rel="stylesheet" href="/style.css" />
  </head>
  <body data-status="closed">
    <main id="curtain">
      <img src="/icon.svg" alt="" width="72" height="72" />
      <h1>${title}</h1>
      <p>${advice}</p>
      <a href="/rooms/lobby">Go to the lobby</a>
    </main>
  </body>
</html>`;
  const headers = { "Content-Type": "text/html; charset=utf-8", Vary: "Accept" };
  return new Response(String(page), { status, headers });
}

/** Why a join would refuse this part of an address as a room's name, if it would. */
function faultOfName(segment: string): string | undefined {
  let name: string;
  try {
    name = decodeURIComponent(segment).normalize("NFC");
  } catch {
    return "The address has a % that cannot be read. Check that all of the link was copied, or leave the % out.";
  }
  if (/\p{Cc}/u.test(name)) return "A room's name cannot have a line break, a tab or another control character.";
  if (new TextEncoder().encode(name).length <= ROOM_NAME_BYTES) return undefined;
  return `It is too long. A name has at most ${ROOM_NAME_BYTES} bytes: that many English letters, or fewer of others.`;
}

function explainFailure(status: number, path: string): Promise<Response> {
  if (status >= 500) return signpost("The server has a problem", "Try again in a moment.", status);
  if (/^\/admin(\/|$)/.test(path)) {
    const advice = "It opens at /admin, if the server has an EDGEROOM_ADMIN_KEY.";
    return signpost("The inspector is not at this address", advice, status);
  }
  return signpost("There is nothing at this address", HOW_TO_ADDRESS, status);
}

function isVisit({ req }: Context): boolean {
  return ["GET", "HEAD"].includes(req.method) && !req.header("Upgrade") && WANTS_PAGE.test(req.header("Accept") ?? "");
}

export const explainWrongAddress: MiddlewareHandler = async (c, next) => {
  if (!isVisit(c)) return next();
  // The raw path, since Hono's own decoding forgives a bad escape.
  const path = new URL(c.req.url).pathname;
  if (/^\/rooms\/?$/.test(path)) return signpost("This address names no room", HOW_TO_ADDRESS, 404);
  const fault = faultOfName(path.match(/^\/rooms\/([^/]+)\/?$/)?.[1] ?? "");
  if (fault) return signpost("A room cannot have this name", fault, 400);
  await next();
  if (c.res.status >= 400) c.res = await explainFailure(c.res.status, path);
};
