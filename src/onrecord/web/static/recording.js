import { pick } from "./judging.js";
import { $, complain, onKeys, request } from "./page.js";

const { name, seconds } = $("#recording").dataset;
const player = $("#player"); // absent for a recording without audio
const SLACK = 0.005; // seconds by which a player may miss the place that it was sent to

const startOf = (element) => Number(element.dataset.start);
const all = (selector) => [...document.querySelectorAll(selector)];
const openings = () => all("#text p > :nth-child(1 of [data-end])"); // each sentence's first word
const lastBefore = (elements, time) => elements.findLast((each) => startOf(each) <= time + SLACK);

let position = 0;
let words = all("#text [data-end]");
let current = null;
let turning = false;
let following = true; // until the reader scrolls the current word out of sight

// The text comes a page at a time, and follows the position.
async function turnPage(jumped = true) {
  if (turning) return;
  turning = true;
  try {
    const t = jumped ? position + SLACK : $("#text").dataset.from;
    const asked = new URLSearchParams({ name, t, text_only: true });
    const html = await (await request(`/recording?${asked}`)).text();
    $("#text").outerHTML = html;
    words = all("#text [data-end]");
    turning = false;
    show(jumped);
  } catch (error) {
    turning = false;
    complain(error);
  }
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight - 60;
}

// A reader who has scrolled away from the current word is not dragged back, except by a jump.
function show(jumped) {
  for (const end of ["x1", "x2"]) $("#cursor")?.setAttribute(end, `${(100 * position) / seconds}%`);
  const { from, to } = $("#text").dataset;
  if (position + SLACK < Number(from) || position + SLACK >= Number(to)) return turnPage();
  const word = lastBefore(words, position) ?? words[0];
  if (!word) return;
  if (word !== current) current?.classList.remove("current");
  following ||= jumped;
  const follows = jumped || (following && word !== current && !player?.paused);
  const sounding = startOf(word) - SLACK <= position && position < Number(word.dataset.end) + 0.3;
  word.classList.toggle("current", sounding);
  if (follows && !isInView(word)) word.scrollIntoView({ block: "center" });
  current = word;
}

function remember() {
  history.replaceState(null, "", `?${new URLSearchParams({ name, t: +position.toFixed(3) })}`);
}

function judge(button) {
  if (!button) return;
  player?.pause();
  pick(name, button.dataset.judge, () => turnPage(false));
}

function toggleHeard(button) {
  const heard = button?.closest(".line").querySelector(".heard");
  if (!heard) return;
  heard.hidden = !heard.hidden;
  button.setAttribute("aria-expanded", !heard.hidden);
}

function go(time, playing) {
  position = Math.min(Math.max(time, 0), seconds);
  remember();
  show(true);
  if (!player) return;
  player.currentTime = position;
  if (playing) player.play().catch(complain);
}

function step(elements, direction) {
  const target = elements[elements.indexOf(lastBefore(elements, position)) + direction];
  const { from, to } = $("#text").dataset;
  const beyond = direction > 0 ? Number(to) : from - 0.5;
  if (target || Number.isFinite(beyond)) go(target ? startOf(target) : beyond, false);
}

function follow() {
  position = player.currentTime;
  show(false);
  if (!player.paused) requestAnimationFrame(follow);
}

$("#recording").addEventListener("click", (event) => {
  const timed = event.target.closest("[data-start]");
  const turner = event.target.closest(".pager a");
  if (timed && getSelection().isCollapsed) {
    go(startOf(timed), true);
    if (event.detail) document.activeElement.blur(); // after a mouse click, Space is for pausing
  } else if (event.target.matches("[data-judge], [data-heard]")) {
    if (event.detail) event.target.blur();
    ("judge" in event.target.dataset ? judge : toggleHeard)(event.target);
  } else if (turner) {
    event.preventDefault();
    go(Number(new URL(turner.href).searchParams.get("t")), false);
  } else if (event.target.closest("#map")) {
    const { left, width } = $("#map .paper").getBoundingClientRect();
    go(((event.clientX - left) / width) * seconds, true);
  }
});

addEventListener("scroll", () => (following = !current?.isConnected || isInView(current)));
player?.addEventListener("play", () => {
  position = player.currentTime;
  show(true);
  follow();
});
player?.addEventListener("pause", () => {
  position = player.currentTime;
  remember();
});
player?.addEventListener("seeked", () => {
  const moved = Math.abs(player.currentTime - position) > 0.5;
  position = player.currentTime;
  remember();
  show(moved);
});
// The browser's controls keep every key to themselves, so only Tab may leave the focus on them.
let tabbing = false;
addEventListener("keydown", (event) => (tabbing = event.key === "Tab"), true);
addEventListener("keyup", () => (tabbing = false), true);
player?.addEventListener("focus", () => tabbing || setTimeout(() => player.blur()));
player?.addEventListener("error", () => complain(new Error("The audio could not be played.")));

const forward = $("#text").dir === "rtl" ? -1 : 1;
const inLine = (selector) => (current ?? words[0])?.closest(".line").querySelector(selector);
onKeys(
  {
    ...(player && { Space: () => (player.paused ? player.play().catch(complain) : player.pause()) }),
    ArrowRight: () => step(words, forward),
    ArrowLeft: () => step(words, -forward),
    KeyJ: () => step(openings(), 1),
    KeyK: () => step(openings(), -1),
    KeyH: () => toggleHeard(inLine("[data-heard]")),
    KeyE: () => judge(inLine("[data-judge]")),
  },
  () => !$("dialog").open,
);

const linked = new URLSearchParams(location.search).get("t");
if (linked) go(Number(linked), false);
