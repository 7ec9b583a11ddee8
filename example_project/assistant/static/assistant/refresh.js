// Shows deliveries as they arrive, without losing what is being typed.
setInterval(async () => {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("lists");
  const shown = document.getElementById("lists");
  if (fresh && !fresh.isEqualNode(shown)) shown.replaceChildren(...fresh.childNodes);
}, 1000);
