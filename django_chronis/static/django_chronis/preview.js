// Shows a timing's next fires as it is typed. Without this script, the form's Preview button does the same.
"use strict";
{
    const box = document.getElementById("chronis-preview");
    const form = box?.closest("form");
    const timing = /^(initial-)?(trigger_type|every|cron|when|window|count|timezone|start_at|end_at|max_runs|jitter)$/;
    let timer;
    let latest = 0;

    const refresh = async () => {
        const turn = ++latest;
        const query = new URLSearchParams([...new FormData(form)].filter(([name]) => timing.test(name)));
        let answer = {};
        try {
            answer = await (await fetch(`${box.dataset.url}?${query}`)).json();
        } catch {
            // Signed out or offline. An empty preview is better than a stale one.
        }
        if (turn !== latest) {
            return;
        }
        box.querySelector("strong").textContent = answer.description ?? "";
        box.querySelector("p").textContent = answer.error ?? "";
        box.querySelector("ol").replaceChildren(
            ...(answer.times ?? []).map((text) => Object.assign(document.createElement("li"), {textContent: text})),
        );
    };

    form?.addEventListener("input", (event) => {
        if (timing.test(event.target.name)) {
            clearTimeout(timer);
            timer = setTimeout(refresh, 200);
        }
    });
}
