// Shows a timing's next fires as it is typed. Without this script, the form's Preview button does the same.
"use strict";
{
    const box = document.getElementById("chronis-preview");
    const form = box?.closest("form");
    const names = new Set(box?.dataset.fields.split(" "));
    const isSent = (name) => name === "csrfmiddlewaretoken" || names.has(name.replace(/^initial-/, ""));
    let timer;
    let latest = 0;

    const refresh = async () => {
        const turn = ++latest;
        const body = new URLSearchParams([...new FormData(form)].filter(([name]) => isSent(name)));
        let answer;
        try {
            // Posted, since a pasted calendar event can be too long for an address.
            const headers = {"X-Requested-With": "fetch"};
            const response = await fetch(box.dataset.url, {method: "POST", body, headers, redirect: "manual"});
            const isSignedOut = response.type === "opaqueredirect" || response.status === 403;
            answer = isSignedOut ? {error: box.dataset.signedOut} : await response.json();
        } catch {
            answer = {error: box.dataset.lost};
        }
        if (turn !== latest) {
            return;
        }
        box.querySelector("strong").textContent = answer.description ?? "";
        box.querySelector("small").textContent = answer.warning ?? "";
        box.querySelector("p").textContent = answer.error ?? "";
        box.querySelector("ol").replaceChildren(
            ...(answer.times ?? []).map((text) => Object.assign(document.createElement("li"), {textContent: text})),
        );
    };

    form?.addEventListener("input", (event) => {
        if (names.has(event.target.name)) {
            clearTimeout(timer);
            timer = setTimeout(refresh, 200);
        }
    });
}
