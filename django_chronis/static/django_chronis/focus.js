// Brings a refused field into view. Unfold hides the page until its scripts have run, and `autofocus` may come too soon.
"use strict";
window.addEventListener("load", () => {
    if (document.activeElement === document.body) {
        document.querySelector(".chronis-form [autofocus]")?.focus();
    }
});
