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

// The text comes a page at a time, and follows the position.
async function turnPage() {
  if (turning) return;
  turning = true;
  try {
    const asked = new URLSearchParams({ name, t: position + SLACK, text_only: true });
    const html = await (await request(`/recording?${asked}`)).text();
    $("#text").outerHTML = html;
    words = all("#text [data-end]");
    turning = false;
    show(true);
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
  const follows = jumped || (word !== current && current && isInView(current));
  const sounding = startOf(word) - SLACK <= position && position < Number(word.dataset.end) + 0.3;
  word.classList.toggle("current", sounding);
  if (follows && !isInView(word)) word.scrollIntoView({ block: "center" });
  current = word;
}

function go(time, playing) {
  position = Math.min(Math.max(time, 0), seconds);
  history.replaceState(null, "", `?${new URLSearchParams({ name, t: +position.toFixed(3) })}`);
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
  } else if (turner) {
    event.preventDefault();
    go(Number(new URL(turner.href).searchParams.get("t")), false);
  } else if (event.target.closest("#map")) {
    const { left, width } = $("#map .paper").getBoundingClientRect();
    go(((event.clientX - left) / width) * seconds, true);
  }
});

player?.addEventListener("play", follow);
player?.addEventListener("seeked", () => {
  const moved = Math.abs(player.currentTime - position) > 0.5;
  position = player.currentTime;
  show(moved);
});
player?.addEventListener("error", () => complain(new Error("The audio could not be played.")));

const forward = $("#text").dir === "rtl" ? -1 : 1;
onKeys({
  ...(player && { Space: () => (player.paused ? player.play().catch(complain) : player.pause()) }),
  ArrowRight: () => step(words, forward),
  ArrowLeft: () => step(words, -forward),
  KeyJ: () => step(openings(), 1),
  KeyK: () => step(openings(), -1),
});

const linked = new URLSearchParams(location.search).get("t");
if (linked) go(Number(linked), false);
