// Chat, and the room's news in the same log.
import { CHAT_LENGTH } from "../game.ts";
import { explain, type JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { create, find } from "./dom.ts";
import { colorOf } from "./figures.ts";

const KEPT_LINES = 8;

function addLine(className: string, ...parts: (HTMLElement | string)[]): void {
  const log = find("log");
  log.appendChild(create("p", className)).append(...parts);
  if (log.children.length > KEPT_LINES) log.firstElementChild?.remove();
}

export function setUpChat(room: JoinedRoom, controls: Controls): void {
  room.onEvent("said", ({ name, hue, text }) => addLine("said", create("bdi", "", name, colorOf(hue, 76)), " ", text));
  room.onEvent("news", ({ text }) => addLine("news", text));

  const form = find("chat");
  const input = find("chat-text", HTMLInputElement);
  input.maxLength = CHAT_LENGTH;
  controls.onPress("chat", () => {
    form.classList.add("open");
    input.focus();
  });
  input.addEventListener("blur", () => form.classList.remove("open"));
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") input.blur();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.value.trim()) room.call("say", { text: input.value.toWellFormed() }).catch(explain);
    input.value = "";
    input.blur();
  });
}
