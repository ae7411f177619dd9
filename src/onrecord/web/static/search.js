import { $, onKeys, play, stop } from "./page.js";

const form = $("#query");
const { q: query, unit } = form.elements;

// Choices left at their defaults stay out of the address.
form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// A choice made with the arrow keys waits for Enter, or the page would leave at the first one.
let stepping = false;
form.addEventListener("pointerdown", () => (stepping = false));
form.addEventListener("keydown", (event) => {
  stepping = true;
  if (event.key === "Enter" && event.target.matches("select")) form.requestSubmit();
});
form.addEventListener("change", (event) => {
  if (event.target === unit) rememberUnit();
  else if (event.target !== query && query.value && !stepping) form.requestSubmit();
});

// What is played changes no hit, so the page stays. Its address and its links follow.
function rememberUnit() {
  const withUnit = (address) => {
    const url = new URL(address);
    if (unit.value) url.searchParams.set("unit", unit.value);
    else url.searchParams.delete("unit");
    return url;
  };
  history.replaceState(null, "", withUnit(location.href));
  for (const link of document.querySelectorAll('#results a[href^="/search"]')) {
    const url = withUnit(link.href);
    link.setAttribute("href", url.pathname + url.search);
  }
  for (const option of unit.options) option.defaultSelected = option.selected;
}

// After Back, a browser keeps the choice that led away from the page, over the hits from before it.
addEventListener("pageshow", ({ persisted }) => persisted && form.reset());

// CQL runs left to right, whatever the language between its quotes.
query.addEventListener("input", () => (query.dir = query.value.includes("[") ? "ltr" : "auto"));
if (query.dataset.errorAt) {
  const at = [...query.value].slice(0, Number(query.dataset.errorAt)).join("").length;
  query.setSelectionRange(at, at);
}

$("#hits")?.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches(".play")) {
    if (button.getAttribute("aria-pressed") === "true") stop();
    else play(button.dataset[unit.value || "phrase"], button);
  } else if (button) {
    const details = button.parentElement.querySelector("dl");
    details.hidden = !details.hidden;
    button.setAttribute("aria-expanded", !details.hidden);
  }
});

function step(direction) {
  const lines = [...document.querySelectorAll("#hits li")];
  const current = lines.indexOf(document.activeElement.closest("li"));
  lines[current + direction]?.querySelector("button").focus();
}

onKeys({
  Slash: () => query.select(),
  ...($("#hits") && { ArrowDown: () => step(1), ArrowUp: () => step(-1) }),
});
