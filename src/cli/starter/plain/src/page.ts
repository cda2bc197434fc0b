// page.ts: the browser's client. Try /?room=attic&name=Ann
import { type ClientRoom, join } from "edgeroom/client";
import { control, layStone, takeCoin } from "./controls.ts";
import { game, move } from "./game.ts";
import { showRoom } from "./view.ts";
import { describeStatus, explain, randomName, roomTitle } from "./words.ts";

const NOTICE_MS = 2500;
let noticeTimer: number | undefined;

function write(id: string, text: string): void {
  const element = document.getElementById(id);
  if (element && element.textContent !== text) element.textContent = text;
}

function notify(text: string): void {
  write("notice", text);
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => write("notice", ""), NOTICE_MS);
}

function play(room: ClientRoom<typeof game>): void {
  const [canvas] = document.getElementsByTagName("canvas");
  const complain = (error: Error) => notify(explain(error));
  showRoom(canvas, room);
  control(canvas, room, complain);
  document.getElementById("take")?.addEventListener("click", () => takeCoin(room).catch(complain));
  document.getElementById("build")?.addEventListener("click", () => layStone(room).catch(complain));

  const showHero = () => {
    write("place", `${room.avatar?.name} in ${roomTitle(room.name)}`);
    write("gold", `${room.avatar?.gold} gold`);
  };
  showHero();
  write("status", "");
  room.on("frame", () => room.avatar && showHero());
  room.on("status", (status, error) => write("status", describeStatus(status, error)));
  room.onEvent("rewarded", ({ gold }) => notify(`+${gold} gold`));
}

const query = new URLSearchParams(location.search);
const url = `/rooms/${encodeURIComponent(query.get("room") || "lobby")}`;
const name = query.get("name") || randomName();
join(game, url, { name, move }).then(play, (error) => write("status", explain(error)));
