// The card on which one clip is judged: in Review, or in a dialog on any other page.

import { $, complain, onKeys, play, played, request, stop } from "./page.js";

const LISTENED = 0.6; // seconds of a clip that must have been played before it is judged

let host = {}; // what the page does with the card: `sampled`, `judged`, `outdated` and more actions
let busy = false;
let heard = false;

export const clip = () => $("#clip")?.dataset ?? {};
export const note = (text) => $("#note") && ($("#note").textContent = text);
const editing = () => $("#correction")?.hidden === false;

export function attach(page) {
  host = page;
}

export function listen() {
  if (clip().clip) play(clip().clip, $("#rulings [data-action=play]"));
}

export function present(html) {
  stop();
  $("#clip").outerHTML = html;
  heard = false;
  $("blockquote")?.focus();
}

export function edit(on, text) {
  if (!clip().id) return;
  $("#correction").hidden = !on;
  $("blockquote").hidden = $("#rulings").hidden = on;
  if (text) $("textarea").value = text;
  $(on ? "textarea" : "blockquote").focus();
}

// One change at a time, so that a second key press cannot act on a clip that was never shown.
export async function change(work) {
  if (busy) return;
  busy = true;
  try {
    await work();
  } catch (error) {
    if ($("dialog[open] #note")) note(error.message);
    else complain(error);
  } finally {
    busy = false;
  }
}

function judge(ruling, correction = "") {
  const { id, recording, heard: signature, seen } = clip();
  if (!id || busy) return;
  if (ruling !== "corrected" && !heard) {
    if (!$("#rulings [aria-pressed=true]")) listen();
    return note("Listen first, then judge.");
  }
  const standing = $("blockquote").dataset.correction; // then that is the text which was found right
  if (ruling === "right" && standing) [ruling, correction] = ["corrected", standing];
  const verdict = { id, recording, heard: signature, seen, ruling, correction, sampled: host.sampled };
  change(async () => {
    try {
      const { revision } = await (await request("/review/judge", verdict)).json();
      await host.judged({ id, recording, revision, correction });
    } catch (error) {
      if (error.status !== 409) throw error;
      await host.outdated(verdict);
      note(correction ? `${error.message} You typed: ${correction}` : error.message);
    }
  });
}

const actions = {
  play: listen,
  right: () => judge("right"),
  wrong: () => judge("wrong"),
  correct: () => edit(true),
};
const act = (name) => (actions[name] ?? host[name])?.();
const keys = { Space: "play", KeyR: "right", KeyW: "wrong", KeyC: "correct", KeyS: "skip", KeyU: "undo" };

played((seconds, ended) => {
  if (heard || !(ended || seconds >= LISTENED) || !$("#rulings [aria-pressed=true]")) return;
  heard = true;
  $("#clip").dataset.listened = "";
  if ($("#note").textContent.startsWith("Listen")) note("");
});

onKeys(
  Object.fromEntries(
    Object.entries(keys).map(([code, name]) => [code, (event) => event.repeat || act(name)]),
  ),
  () => $("#clip") && !editing(),
);

// While a correction is open, every key types, wherever the last click left the focus.
document.addEventListener("keydown", (event) => {
  if (!editing() || event.isComposing) return;
  const pressing = event.target.matches("button, a") && ["Enter", "Space"].includes(event.code);
  if (event.code === "Space" && event.ctrlKey) listen();
  else if (event.key === "Escape") $("#correction").reset();
  else if (pressing || event.key === "Tab" || event.key === "Shift") return;
  else if (event.key === "Enter") $("#correction").requestSubmit();
  else return $("textarea").focus();
  event.preventDefault();
});
document.addEventListener("mousedown", (event) => {
  if (event.target.closest("#clip [data-action]")) event.preventDefault(); // the focus stays
});
document.addEventListener("click", ({ target }) => {
  act(target.closest("#clip [data-action]")?.dataset.action);
});
document.addEventListener("reset", () => edit(false));
document.addEventListener("submit", (event) => {
  if (event.target.id !== "correction") return;
  event.preventDefault();
  judge("corrected", $("textarea").value);
});

// Judge a clip that the user picked. `changed` is awaited after its judgement has changed.
export function pick(recording, id, changed) {
  const dialog = $("dialog");
  const card = async () => (await request(`/review/clip?${new URLSearchParams({ recording, id })}`)).text();
  const done = async () => {
    dialog.close();
    await changed();
  };
  dialog.onclose = () => {
    if (dialog.open) return;
    stop();
    dialog.replaceChildren();
  };
  attach({
    sampled: false,
    judged: done,
    outdated: async () => present(await card()),
    close: () => dialog.close(),
    forget: () =>
      change(async () => {
        await request("/review/forget", { recording, revision: clip().seen });
        await done();
      }),
  });
  change(async () => {
    const html = await card();
    dialog.innerHTML = '<section id="clip"></section>';
    dialog.showModal();
    present(html);
    listen();
  });
}
