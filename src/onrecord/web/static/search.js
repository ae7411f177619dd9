import { $, onKeys, play, stop } from "./page.js";

const form = $("#query");
const query = form.elements.q;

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
  if (event.target !== query && query.value && !stepping) form.requestSubmit();
});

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
    else play(button.dataset.clip, button);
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
