// What every page's script needs: requests, complaints, keys and clips.

export const $ = (selector) => document.querySelector(selector);

export function complain(error) {
  if (error?.name === "AbortError") return; // one sound was cut short by the next
  $("#trouble").textContent = error?.message ?? "";
  $("#trouble").hidden = !error;
}

export async function request(address, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(address, body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is onrecord serve still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  complain(null);
  return response;
}

// Actions are named by the place of their key, so that they work in every keyboard layout.
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.code];
    const typing = event.target.matches("input, textarea, select, audio");
    const pressing = event.code === "Space" && event.target.matches("button, summary");
    if (!action || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

const sound = document.body.appendChild(new Audio());
let playing = null; // the button whose clip it is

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
    await sound.play();
  } catch (error) {
    if (playing === button && error.name !== "AbortError") stop();
    complain(error);
  }
}

sound.addEventListener("ended", stop);
