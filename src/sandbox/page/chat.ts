// Chat, the room's news in the same log, and under them the player's lines that are not sent.
import { ChatBox } from "./chat-box.ts";
import type { JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { create, find } from "./dom.ts";
import { colorOf } from "./figures.ts";
import { type UnsentLine, UnsentLines } from "./unsent-lines.ts";

const KEPT_LINES = 50;

function addLine(className: string, ...parts: (HTMLElement | string)[]): void {
  const log = find("log");
  const line = log.appendChild(create("p", className));
  line.append(...parts);
  line.addEventListener("animationend", () => line.classList.add("old"));
  if (log.children.length > KEPT_LINES) log.firstElementChild?.remove();
}

function unsentRow({ text, note }: UnsentLine): HTMLElement {
  const row = create("li", "");
  row.append(create("bdi", "text", text), create("small", "", note));
  return row;
}

function showUnsent(room: JoinedRoom, unsent: UnsentLines, box: ChatBox): void {
  const lines = unsent.all.filter(({ note }) => note);
  const rows = lines.map((line) => {
    const row = unsentRow(line);
    const offer = (label: string, act: () => void) => {
      const button = row.appendChild(create("button", "", label));
      button.setAttribute("type", "button");
      button.addEventListener("click", () => {
        box.forget(line.text);
        act();
      });
    };
    if (line.state === "failed") offer("Send again", () => unsent.send(line.text));
    if (line.state !== "sending") offer("Discard", () => unsent.discard(line));
    return row;
  });
  find("unsent").replaceChildren(...rows);
  // Once the seat has ended, the curtain covers the chat.
  find("left-unsent").replaceChildren(...(room.status === "closed" ? lines.map(unsentRow) : []));
}

export function setUpChat(room: JoinedRoom, controls: Controls): void {
  room.onEvent("said", ({ name, hue, text }) => {
    addLine("said", create("bdi", "name", name, colorOf(hue, 76)), " ", create("bdi", "text", text));
  });
  room.onEvent("news", ({ text }) => addLine("news", text));

  const unsent = new UnsentLines(room);
  const box = new ChatBox(unsent);
  const show = () => showUnsent(room, unsent, box);
  unsent.onChange = show;
  unsent.onFailure = (text) => box.giveBack(text);
  room.on("status", show);
  show();
  controls.onPress("chat", () => box.open());
}
