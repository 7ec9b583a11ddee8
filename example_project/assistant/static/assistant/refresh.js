// Shows deliveries as they arrive, without losing what is being typed, and says so when it cannot.
const TOKEN = "[name=csrfmiddlewaretoken]";
const shown = document.getElementById("lists");

// Resolves to the cause if the page could not be brought up to date.
async function update() {
  const response = await fetch(shown.dataset.url, { redirect: "manual", signal: AbortSignal.timeout(10000) });
  if (response.type === "opaqueredirect") return "signed-out";
  const answer = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = answer.getElementById("lists");
  if (!response.ok || !fresh) return "lost";
  if (fresh.dataset.user !== shown.dataset.user) return "signed-out"; // Someone else has signed in.
  if (!fresh.isEqualNode(shown)) shown.replaceChildren(...fresh.childNodes);
  // Signing in again in another tab voids the forms' tokens.
  for (const input of document.querySelectorAll(TOKEN)) input.value = answer.querySelector(TOKEN).value;
}

async function refresh() {
  const cause = await update().catch(() => "lost");
  for (const notice of document.querySelectorAll("#stale [data-cause]")) notice.hidden = notice.dataset.cause !== cause;
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 1000);
