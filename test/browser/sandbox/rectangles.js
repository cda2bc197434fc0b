// Judges the page's layout by the rectangles of what it shows.

const PARTS = `#hud :is(header .card, #banners p, .panel, #lines, #chat-problem, #chat-box, #stick, #pad button, #toast,
  #prompt, #bag, #bar, #replay-help, #playback)`;

/** Runs in a page. */
function findFaults({ selector, visibleHeight = innerHeight }) {
  const SLACK = 0.5;
  const parts = [...document.querySelectorAll(selector)]
    .map((part) => ({ part, name: part.id || part.textContent.trim(), box: part.getBoundingClientRect() }))
    .filter(({ box }) => box.width > 0 && box.height > 0);
  const faults = [];
  for (const [index, { part, name, box }] of parts.entries()) {
    const outside = Math.max(-box.left, -box.top, box.right - innerWidth, box.bottom - visibleHeight);
    if (outside > SLACK) faults.push(`${name} is off the screen`);
    if (part.scrollWidth > part.clientWidth + 1) faults.push(`${name} is too narrow for what it holds`);
    const scrolls = getComputedStyle(part).overflowY === "auto";
    if (part.scrollHeight > part.clientHeight + 1 && !scrolls) faults.push(`${name} is too short for what it holds`);
    for (const other of parts.slice(index + 1)) {
      const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
      const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
      if (across > SLACK && down > SLACK) faults.push(`${name} overlaps ${other.name}`);
    }
  }
  for (const line of document.querySelectorAll("#log p, #unsent li")) {
    const isCut = line.scrollWidth > line.clientWidth + 1 || line.scrollHeight > line.clientHeight + 1;
    if (isCut) faults.push(`the line ${line.textContent} is cut`);
  }
  return faults;
}

/** In words, each part that overlaps another, is off the screen or is cut. A keyboard may leave only `visibleHeight`. */
export const layoutFaults = (page, visibleHeight) => page.evaluate(findFaults, { selector: PARTS, visibleHeight });
