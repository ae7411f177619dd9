// What every page's script needs: requests, complaints, keys and clips.

export const $ = (selector) => document.querySelector(selector);

export function complain(error) {
  if (error?.name === "AbortError") return; // one sound was cut short by the next
  $("#trouble").textContent = error?.message ?? "";
  $("#trouble").hidden = !error;
}

export async function request(address, body, { quiet = false } = {}) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(address, body ? { ...post, body: JSON.stringify(body) } : {}).catch(() => {
    throw new Error("The server does not answer. Is onrecord serve still running?");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  if (!quiet) complain(null);
  return response;
}

// Actions are named by the place of their key, so that they work in every keyboard layout.
export function onKeys(actions, active = () => true) {
  document.addEventListener("keydown", (event) => {
    const action = active() && actions[event.code];
    const typing = event.target.matches("input, textarea, select");
    const own = event.target.matches("audio") ? /^(Space|Arrow)/ : /^Space/; // to the focused control
    const pressing = own.test(event.code) && event.target.matches("audio, button, summary");
    if (!action || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

const sound = document.body.appendChild(new Audio());
let playing = null; // the button whose clip it is
let loaded = null; // and the one whose clip has arrived

export function stop() {
  sound.pause();
  playing?.setAttribute("aria-pressed", "false");
  playing = null;
}

export async function play(address, button) {
  stop();
  playing = button;
  button.setAttribute("aria-pressed", "true");
  try {
    const clip = await (await request(address)).blob();
    if (playing !== button) return;
    URL.revokeObjectURL(sound.src);
    sound.src = URL.createObjectURL(clip);
    loaded = button;
    await sound.play();
  } catch (error) {
    if (playing === button && error.name !== "AbortError") stop();
    complain(error);
  }
}

// Tells how many seconds of the clip have been played, and whether that was all of it.
export function played(listener) {
  sound.addEventListener("timeupdate", () => {
    if (playing && playing === loaded) listener(sound.currentTime, sound.ended);
  });
}

sound.addEventListener("ended", stop);
