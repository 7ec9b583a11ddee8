// Keeps a page current by fetching it again, and says so when it cannot.
"use strict";
{
    const EVERY = 5000;
    const PATIENCE = 10000;
    const PARTS = ["chronis-title", "chronis-page"];
    const CAUSES = {0: "signed-out", 401: "signed-out", 403: "signed-out", 404: "gone"};  // 0 is a redirect.
    const page = document.getElementById("chronis-page");
    let updated = new Date();
    let timer;
    let isFetching = false;

    // A button is known by its address, so that one with the focus never comes to act on another run.
    const keyOf = (element) => JSON.stringify([
        element.tagName,
        ...["id", "data-key", "href", "formaction"].map((name) => element.getAttribute(name)),
        element.matches("tr") && element.querySelector("a")?.getAttribute("href"),
    ]);

    const patchAttributes = (shown, fresh) => {
        for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
            const value = fresh.getAttribute(name);
            if (name !== "open" && value !== shown.getAttribute(name)) {
                value === null ? shown.removeAttribute(name) : shown.setAttribute(name, value);
            }
        }
    };

    // Changes only what differs. Elements that stay keep their focus, their scroll and whether they are open.
    const patch = (shown, fresh) => {
        patchAttributes(shown, fresh);
        const spare = new Map();
        for (const child of shown.children) {
            spare.set(keyOf(child), [...(spare.get(keyOf(child)) ?? []), child]);
        }
        const pairs = [...fresh.childNodes].map((node) => [node, node.tagName && spare.get(keyOf(node))?.shift()]);
        [...spare.values()].flat().forEach((child) => child.remove());
        let next = shown.firstChild;
        const dropNext = () => {
            const dropped = next;
            next = next.nextSibling;
            dropped.remove();
        };
        for (const [node, kept] of pairs) {
            while (kept && next && !next.tagName) {
                dropNext();
            }
            if (kept ? kept === next : node instanceof Text && next instanceof Text) {
                if (!kept && next.data !== node.data) {
                    // A log grows at its end. Appending leaves what is selected in it.
                    node.data.startsWith(next.data) ? next.appendData(node.data.slice(next.length)) : next.data = node.data;
                }
                next = next.nextSibling;
            } else {
                shown.insertBefore(kept || node, next);
            }
            if (kept) {
                patch(kept, node);
            }
        }
        while (next) {
            dropNext();
        }
    };

    // Resolves to the cause if the page could not be brought up to date.
    const update = async () => {
        const response = await fetch(location.href, {
            headers: {"X-Requested-With": "fetch"},
            redirect: "manual",
            signal: AbortSignal.timeout(PATIENCE),
        });
        if (!response.ok) {
            return CAUSES[response.status] ?? "lost";
        }
        const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
        if (!fresh.getElementById(page.id)) {
            return "lost";  // A proxy or a maintenance page answered.
        }
        const focused = document.activeElement;
        for (const id of PARTS.filter((each) => document.getElementById(each))) {
            patch(document.getElementById(id), fresh.getElementById(id));
        }
        if (focused !== document.activeElement) {
            focused.focus({preventScroll: true});  // Its row has moved.
        }
        updated = new Date();
    };

    const refresh = async () => {
        clearTimeout(timer);
        if (document.hidden || isFetching || !page.hasAttribute("data-live")) {
            return;
        }
        isFetching = true;
        const cause = await update().catch(() => "lost");
        isFetching = false;
        for (const notice of document.querySelectorAll("#chronis-stale [data-cause]")) {
            if (notice.hidden) {  // Or a screen reader would say it again at every try.
                notice.querySelector("time").textContent = updated.toLocaleString();
            }
            notice.hidden = notice.dataset.cause !== cause;
        }
        timer = setTimeout(refresh, EVERY);
    };

    document.addEventListener("visibilitychange", refresh);
    timer = setTimeout(refresh, EVERY);
}
