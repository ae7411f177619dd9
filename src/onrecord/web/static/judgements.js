import { change, pick } from "./judging.js";
import { $, request } from "./page.js";

async function refresh() {
  const html = await (await request(location.href)).text();
  $("#judgements").replaceWith(new DOMParser().parseFromString(html, "text/html").querySelector("#judgements"));
}

document.addEventListener("click", ({ target }) => {
  const row = target.closest("#judgements article");
  if (!row) return;
  const { recording } = row.dataset;
  const { judge, forget } = target.dataset;
  if (judge) pick(recording, judge, refresh);
  if (forget && confirm("Forget this judgement?")) {
    change(async () => {
      await request("/review/forget", { recording, revision: forget });
      await refresh();
    });
  }
});
