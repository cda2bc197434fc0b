// Opening and shutting the leaderboard, the network panel and the help for touch.
import type { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import { recall, remember } from "./remembered.ts";

/** A smaller screen has room for one panel, which would cover the game, so it waits to be asked for. */
const ROOMY = "(min-width: 960px) and (min-height: 600px) and (pointer: fine)";
const HELP_SEEN = "edgeroom-sandbox-help-seen";

/** Each panel, with the control that toggles it and the button that stands for it. */
const PANELS = [
  { id: "leaderboard", control: "leaderboard", button: "gold" },
  { id: "network", control: "network", button: "ping" },
  { id: "touch-help", control: "help", button: "open-help" },
];

function setOpen(id: string, open: boolean): void {
  const isRoomy = matchMedia(ROOMY).matches;
  for (const panel of PANELS) {
    if (panel.id !== id && isRoomy) continue;
    const shown = panel.id === id && open;
    find(panel.id).hidden = !shown;
    find(panel.button).ariaExpanded = String(shown);
  }
}

export function setUpPanels(controls: Controls): void {
  if (matchMedia(ROOMY).matches) setOpen("leaderboard", true);
  else setOpen("touch-help", !recall("localStorage", HELP_SEEN));
  for (const { id, control } of PANELS) {
    controls.onPress(control, () => {
      if (!find("touch-help").hidden) remember("localStorage", HELP_SEEN, "yes");
      setOpen(id, Boolean(find(id).hidden));
    });
  }
}
