import { $, complain, onKeys, play, request, stop } from "./page.js";

const skipped = [];
const judged = []; // on this visit, for undoing
let busy = false;

const clip = () => $("#clip").dataset;

function listen() {
  if (clip().clip) play(clip().clip, $("#rulings [data-action=play]"));
}

// One change at a time, so that a second key press cannot judge a clip that was never shown.
async function change(work) {
  if (busy) return;
  busy = true;
  try {
    const html = await (await work()).text();
    stop();
    $("#judging").outerHTML = html;
    $("blockquote")?.focus();
    listen();
  } catch (error) {
    complain(error);
  } finally {
    busy = false;
  }
}

function judge(ruling, correction = "") {
  const { id } = clip();
  if (!id) return;
  change(async () => {
    await request("/review/judge", { id, ruling, correction });
    judged.push(id);
    return request("/review/next", { skipped });
  });
}

function edit(on) {
  if (!clip().id) return;
  $("#correction").hidden = !on;
  $("blockquote").hidden = $("#rulings").hidden = on;
  $(on ? "textarea" : "blockquote").focus();
}

const actions = {
  play: listen,
  right: () => judge("right"),
  wrong: () => judge("wrong"),
  correct: () => edit(true),
  skip: () =>
    change(() => {
      if (clip().id) skipped.push(clip().id);
      return request("/review/next", { skipped });
    }),
  undo: () => judged.length && change(() => request("/review/undo", { id: judged.pop() })),
};

const once = (action) => (event) => event.repeat || action();
onKeys({
  Space: once(actions.play),
  KeyR: once(actions.right),
  KeyW: once(actions.wrong),
  KeyC: once(actions.correct),
  KeyS: once(actions.skip),
  KeyU: once(actions.undo),
});

document.addEventListener("click", ({ target }) => {
  actions[target.closest("[data-action]")?.dataset.action]?.();
});
document.addEventListener("reset", () => edit(false));
document.addEventListener("submit", (event) => {
  event.preventDefault();
  judge("corrected", $("textarea").value);
});
document.addEventListener("keydown", (event) => {
  if (!event.target.matches("textarea") || event.isComposing) return;
  if (event.key === "Enter") event.target.form.requestSubmit();
  else if (event.key === "Escape") event.target.form.reset();
  else if (event.code === "Space" && event.ctrlKey) listen();
  else return;
  event.preventDefault();
});
