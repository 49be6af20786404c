// Zoom and search for a flame graph. The picture is complete without it.
"use strict";
{
  const MARGIN = 10, ROOM = 1180, PADDING = 3, CHARACTER = 6.62, FEWEST_CHARACTERS = 4;
  const ROUNDING = 0.002, SCROLL_BAR = 16, LEAST_WIDTH = 880;

  /** @type {(parent: Element, name: string) => SVGElement} */
  const addChild = (parent, name) =>
    parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));

  // Each box is followed by its descendants.
  const boxes = [...document.querySelectorAll("#boxes > g")].map((group) => {
    const [title, rect, text = addChild(group, "text")] = group.children;
    const [x, y, width] = ["x", "y", "width"].map((key) => Number(rect.getAttribute(key)));
    const about = title.textContent ?? "";
    const name = about.slice(0, about.lastIndexOf(" ("));
    return { group, rect, text, x, y, width, name, about, fill: rect.getAttribute("fill") ?? "" };
  });
  const status = /** @type {Element} */ (document.getElementById("status"));
  let resting = "Click to zoom. Press / to search, and Escape to start again.";

  /** @type {(name: string, width: number) => string} */
  const label = (name, width) => {
    const fits = Math.floor((width - 2 * PADDING) / CHARACTER);
    if (fits < FEWEST_CHARACTERS) return "";
    const letters = [...(name.length > fits ? name.split("::").pop() ?? "" : name)];
    return letters.length > fits ? letters.slice(0, fits - 1).join("") + "…" : letters.join("");
  };

  const whole = { x: MARGIN, y: 0, width: ROOM };
  let zoomed = whole, room = ROOM;

  /** @param {typeof whole} focus */
  const zoom = (focus) => {
    zoomed = focus;
    for (const box of boxes) {
      const left = Math.max(box.x, focus.x);
      const overlap = Math.min(box.x + box.width, focus.x + focus.width) - left;
      box.group.setAttribute("display", overlap > ROUNDING ? "inline" : "none");
      if (overlap <= ROUNDING) continue;
      const x = MARGIN + ((left - focus.x) * room) / focus.width;
      const width = (overlap * room) / focus.width;
      box.group.setAttribute("opacity", box.y < focus.y ? "0.5" : "1");
      box.rect.setAttribute("x", String(x));
      box.rect.setAttribute("width", String(width));
      box.text.setAttribute("x", String(x + PADDING));
      box.text.setAttribute("y", String(box.y + 12));
      box.text.textContent = label(box.name, width);
    }
  };

  /** @param {string} words */
  const search = (words) => {
    let matched = 0, counted = 0;
    for (const box of boxes) {
      const found = words !== "" && box.name.toLowerCase().includes(words.toLowerCase());
      box.rect.setAttribute("fill", found ? "#c39bf5" : box.fill);
      if (found && box.x > counted - ROUNDING) {
        matched += box.width;
        counted = box.x + box.width;
      }
    }
    const share = ((100 * matched) / ROOM).toFixed(1);
    status.textContent = resting = words ? `"${words}" is in ${share}% of the width.` : "";
  };

  for (const box of boxes) {
    box.group.addEventListener("click", () => zoom(box));
    box.group.addEventListener("mouseenter", () => (status.textContent = box.about));
    box.group.addEventListener("mouseleave", () => (status.textContent = resting));
    box.group.setAttribute("cursor", "pointer");
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/") {
      event.preventDefault();
      search(prompt("Search for") ?? "");
    } else if (event.key === "Escape") {
      zoom(whole);
      search("");
    }
  });
  status.textContent = resting;

  // In a window of its own, the picture takes the whole width.
  const fit = () => {
    room = Math.max(innerWidth - SCROLL_BAR, LEAST_WIDTH) - 2 * MARGIN;
    document.documentElement.setAttribute("width", String(room + 2 * MARGIN));
    zoom(zoomed);
  };
  if (window.top === window) {
    addEventListener("resize", fit);
    fit();
  }
}
