import { attach, change, clip, edit, listen, note, present } from "./judging.js";
import { $, complain, request } from "./page.js";

const split = new URLSearchParams(location.search).get("split") ?? "";

// What this tab has done outlasts a reload: skips and judgements, in one order, for undoing.
const KEY = `review ${document.title}${split}`;
const fresh = { tab: String(Math.random()), shown: "", steps: [] };
const state = JSON.parse(sessionStorage.getItem(KEY)) ?? fresh;
const save = () => sessionStorage.setItem(KEY, JSON.stringify(state));
const isSkip = (step) => !step.revision;

let asked = 0;

async function measure() {
  const turn = ++asked;
  try {
    const html = await (await request("/review/measured", null, { quiet: true })).text();
    if (turn === asked) $("#measured").outerHTML = html;
  } catch (error) {
    if (error.status !== 503) complain(error);
    else if (turn === asked) measure(); // the server is still counting
  }
}

async function show(wanted = "") {
  save();
  const skipped = state.steps.filter(isSkip).map((step) => step.id);
  present(await (await request("/review/next", { tab: state.tab, split, skipped, wanted })).text());
  state.shown = clip().id ?? "";
  save();
  if (navigator.userActivation?.hasBeenActive ?? true) listen();
  measure();
}

async function undo() {
  const step = state.steps.at(-1);
  if (!step) return note("This tab has nothing to undo. The Judgements page can change any judgement.");
  const { id, recording, revision, correction } = step;
  try {
    if (revision) await request("/review/forget", { recording, revision });
  } catch (error) {
    if (error.status !== 409) throw error;
    state.steps.pop();
    save();
    return note(error.message);
  }
  state.steps.pop();
  await show(id);
  if (clip().id !== id) return;
  if (correction) edit(true, correction);
  note(revision ? "The judgement is undone." : "The skip is undone.");
}

attach({
  sampled: !split,
  judged: (step) => state.steps.push(step) && show(),
  outdated: () => show(),
  skip: () => clip().id && change(() => state.steps.push({ id: clip().id }) && show()),
  undo: () => change(undo),
  unskip: () =>
    change(() => {
      state.steps = state.steps.filter((step) => !isSkip(step));
      return show();
    }),
});

const open = () => ($("#clip") ? change(() => show(state.shown)) : measure());
addEventListener("pageshow", (event) => event.persisted && open()); // after Back
open();
